//! Reading ranges of blobs, from the registry or from the signed URL that it gives.

use std::ops::Range;
use std::sync::PoisonError;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use dpk::store::Package;
use dpk::{Blob, Bytes, Error, ErrorKind, PackFault, Result, Timestamp};
use http::Method;
use http::header::{CONTENT_LENGTH, CONTENT_RANGE, RANGE};
use url::Url;

use super::Client;
use super::auth::Scope;
use super::exchange::{Call, Reply, host_error};
use super::retry::Attempt;
use crate::contract;
use crate::transport::Transport;
use crate::web::{self, ContentRange, Failure};

/// For a URL that does not say. Any URL is also renewed as soon as it is refused.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(5 * 60);
const EXPIRY_MARGIN_SECONDS: i64 = 60;
/// Beyond this, memory is taken only as the bytes come.
const MAX_RESERVED: usize = 32 << 20;

#[derive(Clone)]
pub(super) struct SignedUrl {
    url: Url,
    renew_at: SystemTime,
}

impl SignedUrl {
    fn new(url: Url, now: SystemTime) -> Self {
        // GHCR's URLs are Azure's, which end at `se`.
        let expiry = url.query_pairs().find(|(name, _)| name == "se");
        let renew_at = expiry.and_then(|(_, time)| {
            let seconds = time.parse::<Timestamp>().ok()?.unix() - EXPIRY_MARGIN_SECONDS;
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.try_into().ok()?))
        });
        Self { url, renew_at: renew_at.unwrap_or(now + DEFAULT_LIFETIME) }
    }
}

impl<T: Transport> Client<T> {
    pub(super) async fn read_blob(
        &self,
        package: Package,
        blob: Blob,
        range: Range<u64>,
    ) -> Result<Bytes> {
        let len = range.end.checked_sub(range.start).filter(|_| range.end <= blob.size());
        let len = len.and_then(|len| usize::try_from(len).ok()).ok_or_else(|| {
            Error::new(PackFault::ShortRead, format_args!("blob {blob} has no bytes {range:?}"))
        })?;
        let scope = Scope::pull(package);
        let mut bytes = Vec::with_capacity(len.min(MAX_RESERVED));
        let mut retries = self.retries(scope);
        while bytes.len() < len {
            let len_before = bytes.len();
            let rest = range.start + len_before as u64..range.end;
            let attempt = self.throttled(self.read_rest(scope, blob, rest, &mut bytes)).await;
            let Err(failure) = attempt else { break };
            let gained = (bytes.len() - len_before) as u64;
            let wait = retries.after_cut(failure, gained, self.transport.now(), self.jitter())?;
            self.wait(wait).await;
        }
        if len as u64 == blob.size() {
            blob.check(Blob::of(&bytes)).map_err(|error| error.context(self.address().host()))?;
        }
        Ok(bytes.into())
    }

    /// A fresh one, since its user may be slow to start.
    pub(super) async fn signed_url(&self, scope: Scope, blob: Blob) -> Attempt<Option<String>> {
        let url = self.address().url(scope.package, format_args!("blobs/{}", blob.digest()));
        let reply =
            self.send(scope, &Call::new(Method::GET, url).fixed(RANGE, "bytes=0-0")).await?;
        match self.redirect(&reply)? {
            None if !reply.status.is_success() => Err(self.failure(&reply)),
            url => Ok(url.map(String::from)),
        }
    }

    /// Adds the bytes `range` of `blob` to `bytes`, or as many of them as arrive.
    async fn read_rest(
        &self,
        scope: Scope,
        blob: Blob,
        range: Range<u64>,
        bytes: &mut Vec<u8>,
    ) -> Attempt<()> {
        let url = self.address().url(scope.package, format_args!("blobs/{}", blob.digest()));
        let header = web::range_header(&range).try_into().expect("digits make a valid header");
        let call = Call::new(Method::GET, url).header(RANGE, header);
        let mut reply = self.ask_for_blob(scope, blob, call).await?;

        let len = range.end - range.start;
        match reply.status.as_u16() {
            206 => check_content_range(&reply, &range, blob)?,
            200 if len == blob.size() => {
                let stated = reply.header(CONTENT_LENGTH).and_then(|text| text.parse().ok());
                contract::check_blob_size(blob, stated.unwrap_or(len))?;
            }
            200 => {
                return Err(
                    host_error(&reply.url, "it ignores Range, and sends whole blobs").into()
                );
            }
            404 => {
                let answer = self.failure(&reply).error().clone();
                return Err(answer.context(contract::missing_blob(blob)).into());
            }
            _ => return Err(self.failure(&reply)),
        }

        let len_before = bytes.len();
        let len_after = len_before + len as usize;
        let comparison = match self.append_body(&mut reply, bytes, len_after).await {
            Ok(()) if bytes.len() == len_after => return Ok(()),
            Ok(()) => "fewer",
            Err(failure) if failure.error().kind() == ErrorKind::Limit => "more",
            Err(failure) => return Err(failure),
        };
        // A body that ends properly at the wrong length may not have started at the right place.
        bytes.truncate(len_before);
        let last = range.end - 1;
        let cause = format_args!("it sent {comparison} bytes than {}-{last}", range.start);
        Err(Failure::temporary(host_error(&reply.url, cause)))
    }

    /// Sends `call` to the blob's signed URL, which is first got from the registry if need be.
    async fn ask_for_blob(&self, scope: Scope, blob: Blob, call: Call) -> Attempt<Reply<T::Body>> {
        let key = (scope.package, blob.digest());
        let slot = self.signed_urls.get(key);
        let shared = || self.settings.signed_urls.lock().unwrap_or_else(PoisonError::into_inner);
        let redirected = |url| {
            let mut call = call.clone();
            call.url = url;
            self.follow(scope, call)
        };
        let mut refused = None;
        loop {
            let mut known = self.with_timeout(&call.url, slot.lock()).await?;
            *known = known.take().or_else(|| shared().get(&key).cloned());
            let usable = known.as_ref().filter(|it| {
                self.transport.now() < it.renew_at && Some(&it.url) != refused.as_ref()
            });
            if let Some(url) = usable.map(|signed| signed.url.clone()) {
                drop(known);
                let reply = redirected(url.clone()).await;
                match &reply {
                    Ok(reply) if !matches!(reply.status.as_u16(), 400..=404 | 410) => {}
                    Ok(_) if refused.is_none() => {
                        refused = Some(url);
                        continue;
                    }
                    // Its host may be down, and the registry may know of another.
                    _ => {
                        shared().pop(&key);
                        slot.lock().await.take_if(|known| known.url == url);
                    }
                }
                return reply;
            }

            // Other reads of the blob wait for the URL, unless this registry gives none.
            let turn = (!self.serves_blobs_itself.load(Ordering::Relaxed)).then_some(known);
            let reply = self.send(scope, &call).await?;
            let redirect = self.redirect(&reply)?;
            if reply.status.is_success() || redirect.is_some() {
                self.serves_blobs_itself.store(redirect.is_none(), Ordering::Relaxed);
            }
            let Some(url) = redirect else { return Ok(reply) };
            if let Some(mut known) = turn {
                let signed = known.insert(SignedUrl::new(url.clone(), self.transport.now()));
                shared().put(key, signed.clone());
            }
            return redirected(url).await;
        }
    }
}

/// Checks that a partial response holds the bytes `wanted` of a blob of the right size.
fn check_content_range<B>(reply: &Reply<B>, wanted: &Range<u64>, blob: Blob) -> Attempt<()> {
    let header = reply.header(CONTENT_RANGE).unwrap_or_default();
    if let Some(stated) = ContentRange::parse(header) {
        if let Some(total) = stated.total() {
            contract::check_blob_size(blob, total)?;
        }
        if stated.bytes() == *wanted {
            return Ok(());
        }
    }
    let header = dpk::Quoted(header);
    let cause =
        format_args!("it sent the range {header} for bytes {}-{}", wanted.start, wanted.end - 1);
    Err(Failure::temporary(host_error(&reply.url, cause)))
}
