//! Stores whose futures may move between threads.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use super::{Package, Reference, Store};
use crate::{Blob, Bytes, Result};

/// A [`Store`] whose futures are declared to be `Send`.
///
/// The compiler can see whether the futures of a known store are `Send`, but generic code has no
/// way to ask that of `S: Store`. Such code asks for `S: SendStore + 'static` instead, and puts
/// the store in a [`BoxedStore`](super::BoxedStore). Every query on that can be spawned.
///
/// Each method does the same as the method of [`Store`] whose name it starts with. For a store of
/// your own, [`impl_send_store!`](crate::impl_send_store) writes them. Only a wrapper that is
/// generic over another store writes them by hand, calling those of the store inside.
pub trait SendStore: Store + Send + Sync {
    /// Does the same as [`Store::manifest`].
    fn manifest_send(
        &self,
        package: Package,
        reference: &Reference,
    ) -> impl Future<Output = Result<Option<Bytes>>> + Send;

    /// Does the same as [`Store::read`].
    fn read_send(
        &self,
        package: Package,
        blob: Blob,
        range: Range<u64>,
    ) -> impl Future<Output = Result<Bytes>> + Send;

    /// Does the same as [`Store::tags`].
    fn tags_send(&self, package: Package) -> impl Future<Output = Result<Vec<String>>> + Send;

    /// Does the same as [`Store::locate`].
    fn locate_send(
        &self,
        package: Package,
        blob: Blob,
    ) -> impl Future<Output = Result<Option<String>>> + Send;
}

/// Implements [`SendStore`] for a [`Store`] type whose futures are `Send`.
///
/// It fails to compile if they are not. See [`BoxedStore`](super::BoxedStore) for an example.
///
/// ```compile_fail
/// # use dpk::store::{Package, Reference, Store};
/// # use dpk::{Blob, Bytes, Result};
/// struct Local;
///
/// impl Store for Local {
///     async fn tags(&self, _: Package) -> Result<Vec<String>> {
///         let tags = std::rc::Rc::new(Vec::new());
///         std::future::ready(()).await;
///         Ok(tags.to_vec())
///     }
/// #   async fn manifest(&self, _: Package, _: &Reference) -> Result<Option<Bytes>> { Ok(None) }
/// #   async fn read(&self, _: Package, _: Blob, _: std::ops::Range<u64>) -> Result<Bytes> {
/// #       Ok(Bytes::new())
/// #   }
/// }
///
/// // An `Rc` is held across an await.
/// dpk::impl_send_store!(Local);
/// ```
#[macro_export]
macro_rules! impl_send_store {
    ($store:ty) => {
        const _: () = {
            // The calling crate may be `no_std`, and need not have declared `alloc`.
            extern crate alloc;

            impl $crate::store::SendStore for $store {
                fn manifest_send(
                    &self,
                    package: $crate::store::Package,
                    reference: &$crate::store::Reference,
                ) -> impl ::core::future::Future<Output = $crate::Result<Option<$crate::Bytes>>> + Send
                {
                    $crate::store::Store::manifest(self, package, reference)
                }

                fn read_send(
                    &self,
                    package: $crate::store::Package,
                    blob: $crate::Blob,
                    range: ::core::ops::Range<u64>,
                ) -> impl ::core::future::Future<Output = $crate::Result<$crate::Bytes>> + Send {
                    $crate::store::Store::read(self, package, blob, range)
                }

                fn tags_send(
                    &self,
                    package: $crate::store::Package,
                ) -> impl ::core::future::Future<
                    Output = $crate::Result<alloc::vec::Vec<alloc::string::String>>,
                > + Send {
                    $crate::store::Store::tags(self, package)
                }

                fn locate_send(
                    &self,
                    package: $crate::store::Package,
                    blob: $crate::Blob,
                ) -> impl ::core::future::Future<Output = $crate::Result<Option<alloc::string::String>>>
                + Send {
                    $crate::store::Store::locate(self, package, blob)
                }
            }
        };
    };
}

/// Makes a pointer to a [`SendStore`] one too.
macro_rules! forward_through {
    ($pointer:ty) => {
        impl<S: SendStore + ?Sized> SendStore for $pointer {
            fn manifest_send(
                &self,
                package: Package,
                reference: &Reference,
            ) -> impl Future<Output = Result<Option<Bytes>>> + Send {
                S::manifest_send(self, package, reference)
            }

            fn read_send(
                &self,
                package: Package,
                blob: Blob,
                range: Range<u64>,
            ) -> impl Future<Output = Result<Bytes>> + Send {
                S::read_send(self, package, blob, range)
            }

            fn tags_send(
                &self,
                package: Package,
            ) -> impl Future<Output = Result<Vec<String>>> + Send {
                S::tags_send(self, package)
            }

            fn locate_send(
                &self,
                package: Package,
                blob: Blob,
            ) -> impl Future<Output = Result<Option<String>>> + Send {
                S::locate_send(self, package, blob)
            }
        }
    };
}

forward_through!(&S);
forward_through!(Box<S>);
forward_through!(Arc<S>);
