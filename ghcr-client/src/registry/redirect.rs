//! Following redirects.

use dpk::Result;
use http::header::LOCATION;
use url::Url;

use super::Client;
use super::auth::Scope;
use super::exchange::{Reply, Request, host_error};
use super::retry::Attempt;
use crate::transport::Transport;

const MAX_REDIRECTS: usize = 5;

impl<T: Transport> Client<T> {
    /// Sends `request`, and the same again to wherever it is redirected.
    pub(super) async fn follow(
        &self,
        scope: Scope,
        mut request: Request,
    ) -> Attempt<Reply<T::Body>> {
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.send(scope, &request).await?;
            match self.redirect(&reply)? {
                Some(url) => request.url = url,
                None => return Ok(reply),
            }
        }
        Err(host_error(&request.url, format_args!("over {MAX_REDIRECTS} redirects")).into())
    }

    /// Returns where `reply` redirects to, if it is a redirect.
    pub(super) fn redirect(&self, reply: &Reply<T::Body>) -> Result<Option<Url>> {
        let is_redirect = matches!(reply.status.as_u16(), 301..=303 | 307 | 308);
        is_redirect.then(|| self.location(reply)).transpose()
    }

    /// Resolves the reply's `Location`, which may be relative, and checks that it is safe to
    /// follow.
    pub(super) fn location(&self, reply: &Reply<T::Body>) -> Result<Url> {
        match reply.header(LOCATION).and_then(|location| reply.url.join(location).ok()) {
            Some(url) if self.address().may_lead_to(&url) => Ok(url),
            Some(_) => {
                Err(host_error(&reply.url, "it points to a URL without TLS, or with a user"))
            }
            None => {
                Err(host_error(&reply.url, format_args!("{} has no usable Location", reply.status)))
            }
        }
    }
}
