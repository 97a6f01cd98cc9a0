//! Listing tags, page by page.

use std::collections::BTreeSet;

use dpk::store::Package;
use dpk::{Error, ErrorKind, Result};
use http::Method;
use http::header::LINK;
use url::Url;

use super::Client;
use super::auth::Scope;
use super::exchange::{Call, Reply, broken};
use super::retry::{Attempt, Failure};
use crate::transport::Transport;

/// The most that GHCR gives.
const PAGE_TAGS: &str = "n=1000";
const MAX_PAGE_BYTES: usize = 4 << 20;
const MAX_PAGES: usize = 10_000;
/// About four years of a live pipeline's segments.
const MAX_BYTES: usize = 512 << 20;
/// What a tag costs in memory beyond its text.
const TAG_OVERHEAD: usize = 64;

#[derive(serde::Deserialize)]
struct Page {
    tags: Option<Vec<String>>,
}

impl<T: Transport> Client<T> {
    pub(super) async fn list_tags(&self, package: Package) -> Result<Vec<String>> {
        let scope = Scope::pull(package);
        let mut url = self.address().url(package, "tags/list");
        url.set_query(Some(PAGE_TAGS));
        let mut tags = BTreeSet::new();
        let mut visited = BTreeSet::new();
        let mut bytes = 0;
        while visited.len() < MAX_PAGES && bytes <= MAX_BYTES {
            let is_first = visited.is_empty();
            let (page, next) = self.retry(scope, || self.get_page(scope, &url, is_first)).await?;
            let had = tags.len();
            let listed = page.len();
            bytes += page.iter().map(|tag| tag.len() + TAG_OVERHEAD).sum::<usize>();
            tags.extend(page);

            let Some(next) = next else { return Ok(tags.into_iter().collect()) };
            visited.insert(dpk::Sha256::of(url.as_str().as_bytes()));
            let repeats = visited.contains(&dpk::Sha256::of(next.as_str().as_bytes()));
            if !self.address().owns(&next) || next.path() != url.path() {
                return Err(broken(&url, "its next page is not of this list"));
            } else if repeats || (listed > 0 && tags.len() == had) {
                return Err(broken(&url, "its pages go round in a loop"));
            }
            url = next;
        }
        let cause = format_args!("the list has over {MAX_PAGES} pages or {} MiB", MAX_BYTES >> 20);
        Err(Error::new(ErrorKind::Limit, cause))
    }

    async fn get_page(
        &self,
        scope: Scope,
        url: &Url,
        is_first: bool,
    ) -> Attempt<(Vec<String>, Option<Url>)> {
        let mut reply = self.follow(scope, Call::new(Method::GET, url.clone())).await?;
        match reply.status.as_u16() {
            200 => {}
            404 if is_first => return Ok((Vec::new(), None)),
            _ => return Err(self.failure(&reply)),
        }
        let page = serde_json::from_slice::<Page>(&self.body(&mut reply, MAX_PAGE_BYTES).await?)
            .map_err(|_| Failure::passing(broken(url, "it sent no list of tags")))?;
        let next = next_link(&reply).map(|link| url.join(link)).transpose();
        Ok((page.tags.unwrap_or_default(), next.map_err(|error| broken(url, error))?))
    }
}

/// The target of `Link: <target>; rel="next"`.
fn next_link<B>(reply: &Reply<B>) -> Option<&str> {
    let values = reply.headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok());
    let mut links = values.flat_map(|value| value.split('<')).filter_map(|it| it.split_once('>'));
    let is_next = |parameters: &str| {
        parameters.split([';', ',', '=', '"', ' ']).any(|word| word.eq_ignore_ascii_case("next"))
    };
    links.find(|(_, parameters)| is_next(parameters)).map(|(target, _)| target)
}
