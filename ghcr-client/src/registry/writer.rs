//! Adding to a registry. Each attempt starts by looking at what the registry has, since the reply
//! to the attempt before may have been lost.

use std::fmt;
use std::sync::Arc;

use async_lock::MutexGuardArc;
use dpk::store::{Content, Package, StoreWriter};
use dpk::{Blob, Bytes, Digest, ErrorKind, Result, Tag, manifest};
use http::Method;

use super::auth::{Access, Scope};
use super::exchange::{Reply, Request};
use super::keyed_locks::KeyedLocks;
use super::retry::Attempt;
use super::{Client, Notice};
use crate::contract;
use crate::transport::Transport;

const OCTET_STREAM: &str = "application/octet-stream";

/// The right to add to a [`RegistryStore`](super::RegistryStore).
///
/// After its first manifest in a package, it reads that back without credentials, and gives
/// [`Notice::Private`] if it cannot.
pub struct RegistryWriter<T> {
    client: Arc<Client<T>>,
    /// A registry overwrites any tag, so those who share this writer must look and write in turn.
    tag_locks: KeyedLocks<(Package, Tag), ()>,
    /// Whether each package has been read back without credentials.
    was_read_back: KeyedLocks<Package, bool>,
    _lock: MutexGuardArc<()>,
}

impl<T: Transport> RegistryWriter<T> {
    pub(super) async fn open(client: Arc<Client<T>>) -> Self {
        let lock = client.write_lock.lock_arc().await;
        Self { client, tag_locks: KeyedLocks::new(), was_read_back: KeyedLocks::new(), _lock: lock }
    }

    async fn upload(&self, scope: Scope, blob: Blob, content: &Arc<dyn Content>) -> Attempt<()> {
        let client = &self.client;
        let url = client.address().url(scope.package, format_args!("blobs/{}", blob.digest()));
        let existing = client.follow(scope, Request::new(Method::HEAD, url)).await?;
        match existing.status.as_u16() {
            200 => return Ok(()),
            404 => {}
            // A signed URL may be good for GET alone.
            403 if !client.address().owns(&existing.url) => {}
            _ => return Err(client.failure(&existing)),
        }
        contract::check_content_size(blob, &**content)?;

        let url = client.address().url(scope.package, "blobs/uploads/");
        let start = Request::new(Method::POST, url).bytes(OCTET_STREAM, Bytes::new());
        let mut url = client.location(&self.write(scope, start).await?)?;
        url.query_pairs_mut().append_pair("digest", &blob.digest().to_string());
        let put =
            Request::new(Method::PUT, url).content(OCTET_STREAM, Arc::clone(content), blob.size());
        self.write(scope, put).await.map(drop)
    }

    /// Points `tag` at `manifest`, and reads it back.
    ///
    /// `needs_write` is given what the tag holds, and whether this is a retry. It returns `false`
    /// if the tag is as it should be already, and an error if it must not be written.
    async fn set_tag(
        &self,
        scope: Scope,
        tag: &Tag,
        manifest: &Bytes,
        needs_write: impl Fn(Option<Digest>, bool) -> Result<bool>,
    ) -> Result<()> {
        let lock = self.tag_locks.get((scope.package, tag.clone()));
        let _guard = lock.lock().await;
        let client = &self.client;
        let digest = Digest::of(manifest);
        let url = client.address().url(scope.package, format_args!("manifests/{tag}"));
        let put = Request::new(Method::PUT, url).bytes(manifest::MEDIA_TYPE, manifest.clone());

        let needs_write = &needs_write;
        let put = &put;
        let mut attempts = 0;
        let attempt = || {
            attempts += 1;
            let is_retry = attempts > 1;
            async move {
                if needs_write(self.digest_at(scope, tag).await?, is_retry)? {
                    self.write(scope, put.clone()).await?;
                    // A registry has no atomic write, so this is where a race shows.
                    contract::check_unmoved(tag, self.digest_at(scope, tag).await?, Some(digest))?;
                }
                Ok(())
            }
        };
        Box::pin(client.retry(scope, attempt)).await
    }

    async fn digest_at(&self, scope: Scope, tag: &Tag) -> Attempt<Option<Digest>> {
        let manifest = self.client.get_manifest(scope, &tag.clone().into()).await?;
        Ok(manifest.map(|bytes| Digest::of(&bytes)))
    }

    async fn write(&self, scope: Scope, request: Request) -> Attempt<Reply<T::Body>> {
        let reply = self.client.follow(scope, request).await?;
        if reply.status.is_success() { Ok(reply) } else { Err(self.client.failure(&reply)) }
    }

    async fn warn_if_private(&self, package: Package, manifest: Digest) {
        let client = &self.client;
        let was_read_back =
            std::mem::replace(&mut *self.was_read_back.get(package).lock().await, true);
        if was_read_back || client.credentials().is_err() {
            return;
        }
        let scope = Scope { package, access: Access::Anonymous };
        let reference = manifest.into();
        let is_private = match client.retry(scope, || client.get_manifest(scope, &reference)).await
        {
            Ok(manifest) => manifest.is_none(),
            Err(error) => error.kind() == ErrorKind::Denied,
        };
        if is_private {
            (client.settings.on_notice)(&Notice::Private(package));
        }
    }
}

impl<T: Transport> StoreWriter for RegistryWriter<T> {
    async fn put_blob(
        &self,
        package: Package,
        blob: Blob,
        content: Arc<dyn Content>,
    ) -> Result<()> {
        let scope = Scope::push(package);
        let uploaded =
            Box::pin(self.client.retry(scope, || self.upload(scope, blob, &content))).await;
        uploaded.map_err(|error| error.context(format_args!("{package}: uploading {blob}")))
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        let digest = contract::manifest_blob(&manifest)?.digest();
        let needs_write =
            |held, _| contract::check_write_once(tag, held, digest).map(|()| held.is_none());
        let put = self.set_tag(Scope::push(package), tag, &manifest, needs_write).await;
        put.map_err(|error| error.context(format_args!("writing {package}:{tag}")))?;
        Box::pin(self.warn_if_private(package, digest)).await;
        Ok(())
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        let client = &self.client;
        let scope = Scope::push(package);
        let reference = to.into();
        let needs_write = |held, is_retry| match held {
            // An earlier attempt has moved the tag, and its reply was lost.
            Some(held) if held == to && is_retry => Ok(false),
            _ => contract::check_unmoved(tag, held, from).map(|()| held != Some(to)),
        };
        let moved = async {
            let manifest = client.retry(scope, || client.get_manifest(scope, &reference)).await?;
            let manifest = manifest.ok_or_else(|| contract::missing_manifest(tag, to))?;
            self.set_tag(scope, tag, &manifest, needs_write).await
        };
        Box::pin(moved).await.map_err(|error| error.context(format_args!("moving {package}:{tag}")))
    }
}

impl<T> fmt::Debug for RegistryWriter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = &self.client.settings.address;
        f.debug_struct("RegistryWriter").field("address", address).finish_non_exhaustive()
    }
}
