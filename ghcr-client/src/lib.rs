//! Stores that hold a domains.pkgforge.dev corpus.
//!
//! | Store | Keeps the corpus |
//! | --- | --- |
//! | `RegistryStore` | in GHCR or any other OCI registry, read by range |
//! | `FolderStore` | on disk, as OCI image layouts that `oras` can read and add to |
//! | [`FolderReader`] | in such a folder of any [`FileSystem`], only to read |
//! | [`MemoryStore`] | in memory, for tests and short-lived work |
//! | `AnyStore` | in a folder or a registry, as a user chooses |
//!
//! | Wrapper | Adds |
//! | --- | --- |
//! | [`CachedStore`] | A cache of what never changes, such as a `DiskCache` |
//! | `ForwardOnly` | A memory of the newest root, so that an older one is refused |
//!
//! All implement the traits of [`dpk::store`], with futures that need no particular runtime and are
//! `Send` outside a Worker. Most callers only hand a store to `dpk-reader` or `dpk-writer`. None of
//! them can delete from a corpus.
//!
//! The native stores are also [`SendStore`](dpk::store::SendStore)s, and so can be put in a
//! [`BoxedStore`](dpk::store::BoxedStore). A `RegistryStore` is one over the `reqwest` transport, and
//! a [`CachedStore`] with a `DiskCache`.
//!
//! ```
//! use dpk::store::{Package, Store, StoreWriter, WritableStore};
//! use dpk::{Bytes, Digest, Tag};
//! use ghcr_client::FolderStore;
//!
//! # let scratch = tempfile::tempdir()?;
//! # let path = scratch.path().join("corpus");
//! # pollster::block_on(async {
//! let store = FolderStore::new(path);
//! let manifest = Bytes::from_static(br#"{"schemaVersion":2}"#);
//!
//! let writer = store.writer().await?;
//! writer.put_manifest(Package::State, &"state-20261026".parse()?, manifest.clone()).await?;
//! writer.move_tag(Package::State, &Tag::latest(), None, Digest::of(&manifest)).await?;
//!
//! assert_eq!(store.manifest(Package::State, &Tag::latest().into()).await?, Some(manifest));
//! # Ok::<(), dpk::Error>(()) })?;
//! # Ok::<(), dpk::Error>(())
//! ```
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! | --- | --- | --- |
//! | `reqwest` | yes | `RegistryStore` for native programs, `AnyStore`, credentials from the environment |
//! | `worker` | no | `RegistryStore` for Cloudflare Workers |
//! | `registry` | with either | `RegistryStore` over a transport of your own |

#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(all(feature = "reqwest", any(unix, windows)))]
mod any;
mod cache;
mod contract;
#[cfg(any(unix, windows))]
mod counter;
#[cfg(any(unix, windows))]
mod folder;
#[cfg(any(unix, windows))]
mod forward_only;
mod layout;
mod memory;
#[cfg(any(unix, windows))]
mod newest_root;
#[cfg(feature = "registry")]
mod registry;
#[cfg(feature = "registry")]
pub mod transport;
pub mod web;

#[cfg(all(feature = "reqwest", any(unix, windows)))]
pub use crate::any::{AnyStore, AnyWriter};
pub use crate::cache::{ByteCache, CacheKey, CachedStore};
pub use crate::layout::{FileSystem, FolderReader, OpenFile};
pub use crate::memory::{MemoryStore, MemoryWriter};
#[cfg(feature = "registry")]
pub use crate::registry::{
    Address, Credentials, Notice, RegistryBuilder, RegistryStore, RegistryWriter,
};
#[cfg(any(unix, windows))]
pub use crate::{
    cache::DiskCache,
    folder::{FolderStore, FolderWriter, Removal, Removed},
    forward_only::ForwardOnly,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
