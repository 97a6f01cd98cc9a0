//! Uploading blobs, no more at once than a slow line can finish in time.

use std::sync::Arc;

use async_lock::{RwLock, Semaphore};
use dpk::store::Content;
use dpk::{Blob, Bytes, Result};
use http::Method;

use super::Client;
use super::auth::Scope;
use super::exchange::Request;
use super::retry::Attempt;
use crate::contract;
use crate::transport::Transport;

const OCTET_STREAM: &str = "application/octet-stream";

/// GHCR ends an upload after ten minutes, in which a line of 20 Mbit/s carries 1.4 GiB. Uploads that run
/// side by side share the line, so each must fit in its share of that.
const MAX_BYTES_AT_ONCE: u64 = 1 << 30;
const MAX_UPLOADS_AT_ONCE: usize = 8;

/// The line that all uploads of a store share.
pub(super) struct Uplink {
    /// A small blob holds this as a reader, and a large one as the writer.
    line: RwLock<()>,
    shares: Semaphore,
}

impl Uplink {
    pub(super) fn new() -> Self {
        Self { line: RwLock::new(()), shares: Semaphore::new(MAX_UPLOADS_AT_ONCE) }
    }

    /// Runs `upload` once there is room for `bytes`.
    async fn carry<R>(&self, bytes: u64, upload: impl Future<Output = R>) -> R {
        if bytes > MAX_BYTES_AT_ONCE / MAX_UPLOADS_AT_ONCE as u64 {
            let _whole_line = self.line.write().await;
            return upload.await;
        }
        let _share = self.shares.acquire().await;
        let _shared_line = self.line.read().await;
        upload.await
    }
}

impl<T: Transport> Client<T> {
    /// Stores `content` as `blob`, unless the registry has it.
    pub(super) async fn upload(
        &self,
        scope: Scope,
        blob: Blob,
        content: &Arc<dyn Content>,
    ) -> Result<()> {
        let upload = Box::pin(self.retry(scope, || self.try_upload(scope, blob, content)));
        self.uplink.carry(blob.size(), upload).await
    }

    /// Each attempt starts by asking for the blob, since the reply to the one before may have been lost.
    async fn try_upload(
        &self,
        scope: Scope,
        blob: Blob,
        content: &Arc<dyn Content>,
    ) -> Attempt<()> {
        let url = self.address().url(scope.package, format_args!("blobs/{}", blob.digest()));
        let existing = self.follow(scope, Request::new(Method::HEAD, url)).await?;
        match existing.status.as_u16() {
            200 => return Ok(()),
            404 => {}
            // A signed URL may be good for GET alone. And a refusal of HEAD has no body to say whether it
            // is a rate limit, which the next request's will.
            403 => {}
            _ => return Err(self.failure(&existing)),
        }
        contract::check_content_size(blob, &**content)?;

        let url = self.address().url(scope.package, "blobs/uploads/");
        let start = Request::new(Method::POST, url).bytes(OCTET_STREAM, Bytes::new());
        let mut url = self.location(&self.write(scope, start).await?)?;
        url.query_pairs_mut().append_pair("digest", &blob.digest().to_string());
        let put =
            Request::new(Method::PUT, url).content(OCTET_STREAM, Arc::clone(content), blob.size());
        let reply = self.follow(scope, put).await?;
        if reply.status.is_success() {
            return Ok(());
        }
        // Another attempt is of use only if the content is sound, and the registry was wrong.
        if reply.code.as_deref() == Some("DIGEST_INVALID") {
            contract::copy_blob(blob, &**content, |_| Ok(()))?;
        }
        Err(self.failure(&reply))
    }
}
