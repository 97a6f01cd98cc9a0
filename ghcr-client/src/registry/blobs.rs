//! Reading ranges of blobs, from the registry or from the signed URL that it gives.

use std::ops::Range;

use dpk::store::Package;
use dpk::{Blob, Bytes, Error, ErrorKind, PackFault, Result};
use http::Method;
use http::header::{CONTENT_LENGTH, CONTENT_RANGE, RANGE};

use super::Client;
use super::auth::Scope;
use super::exchange::{Reply, Request, host_error};
use super::retry::Attempt;
use crate::contract;
use crate::transport::Transport;
use crate::web::{self, ContentRange, Failure};

/// The most memory that is reserved for a read. Beyond this, it is taken only as the bytes arrive.
const MAX_RESERVED: usize = 32 << 20;

impl<T: Transport> Client<T> {
    /// Reads the bytes `range` of `blob`, and resumes where a response is cut.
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
        // Only a whole blob can be checked against its digest.
        if len as u64 == blob.size() {
            blob.check(Blob::of(&bytes)).map_err(|error| error.context(self.address().host()))?;
        }
        Ok(bytes.into())
    }

    /// Asks the registry for a signed URL to hand out. It is always a fresh one, since whoever gets
    /// it may be slow to start.
    pub(super) async fn signed_url(&self, scope: Scope, blob: Blob) -> Attempt<Option<String>> {
        let url = self.address().url(scope.package, format_args!("blobs/{}", blob.digest()));
        let reply = self
            .send(scope, &Request::new(Method::GET, url).static_header(RANGE, "bytes=0-0"))
            .await?;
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
        let request = Request::new(Method::GET, url).header(RANGE, header);
        let mut reply = self.request_blob(scope, blob, request).await?;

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
