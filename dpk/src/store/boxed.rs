//! A store whose type is erased.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;
use core::pin::Pin;

use super::{Package, Reference, SendStore, Store};
use crate::{Blob, Bytes, Result};

/// Any [`SendStore`] behind one type, for a program that chooses its store at run time.
///
/// Its futures are `Send`, and each costs one allocation. Clones share the store.
///
/// ```
/// use dpk::store::{BoxedStore, Package, Reference, Store};
/// use dpk::{Blob, Bytes, Error, ErrorKind, Result};
///
/// struct Empty;
///
/// impl Store for Empty {
///     async fn manifest(&self, _: Package, _: &Reference) -> Result<Option<Bytes>> {
///         Ok(None)
///     }
///
///     async fn read(&self, _: Package, blob: Blob, _: std::ops::Range<u64>) -> Result<Bytes> {
///         Err(Error::new(ErrorKind::NotFound, format_args!("there is no blob {blob}")))
///     }
///
///     async fn tags(&self, _: Package) -> Result<Vec<String>> {
///         Ok(Vec::new())
///     }
/// }
///
/// dpk::impl_send_store!(Empty);
///
/// let stores: Vec<BoxedStore> = vec![BoxedStore::new(Empty), BoxedStore::new(&Empty)];
/// ```
#[derive(Clone)]
pub struct BoxedStore(Arc<dyn DynStore>);

impl BoxedStore {
    /// Puts `store` in a box.
    pub fn new(store: impl SendStore + 'static) -> Self {
        Self(Arc::new(store))
    }
}

impl Store for BoxedStore {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        self.0.dyn_manifest(package, reference).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        self.0.dyn_read(package, blob, range).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.0.dyn_tags(package).await
    }

    async fn locate(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        self.0.dyn_locate(package, blob).await
    }

    fn distrust(&self, package: Package, blob: Blob) {
        self.0.dyn_distrust(package, blob);
    }
}

crate::impl_send_store!(BoxedStore);

impl fmt::Debug for BoxedStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoxedStore").finish_non_exhaustive()
    }
}

type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// [`SendStore`] with boxed futures, which a trait object needs.
trait DynStore: Send + Sync {
    fn dyn_manifest<'a>(
        &'a self,
        package: Package,
        reference: &'a Reference,
    ) -> BoxFuture<'a, Option<Bytes>>;

    fn dyn_read(&self, package: Package, blob: Blob, range: Range<u64>) -> BoxFuture<'_, Bytes>;

    fn dyn_tags(&self, package: Package) -> BoxFuture<'_, Vec<String>>;

    fn dyn_locate(&self, package: Package, blob: Blob) -> BoxFuture<'_, Option<String>>;

    fn dyn_distrust(&self, package: Package, blob: Blob);
}

impl<S: SendStore> DynStore for S {
    fn dyn_manifest<'a>(
        &'a self,
        package: Package,
        reference: &'a Reference,
    ) -> BoxFuture<'a, Option<Bytes>> {
        Box::pin(self.manifest_send(package, reference))
    }

    fn dyn_read(&self, package: Package, blob: Blob, range: Range<u64>) -> BoxFuture<'_, Bytes> {
        Box::pin(self.read_send(package, blob, range))
    }

    fn dyn_tags(&self, package: Package) -> BoxFuture<'_, Vec<String>> {
        Box::pin(self.tags_send(package))
    }

    fn dyn_locate(&self, package: Package, blob: Blob) -> BoxFuture<'_, Option<String>> {
        Box::pin(self.locate_send(package, blob))
    }

    fn dyn_distrust(&self, package: Package, blob: Blob) {
        self.distrust(package, blob);
    }
}
