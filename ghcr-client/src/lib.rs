//! Places to keep a domains.pkgforge.dev corpus.
//!
//! | Store | Keeps the corpus |
//! | --- | --- |
//! | [`FolderStore`] | on disk, as OCI image layouts that `oras` can read and add to |
//! | [`MemoryStore`] | in memory, for tests and short-lived work |
//!
//! Both implement the traits of [`dpk::store`], with futures that are `Send` and need no
//! particular runtime. Most callers only hand a store to `dpk-reader` or `dpk-writer`.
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

mod contract;
#[cfg(any(unix, windows))]
mod folder;
mod memory;

#[cfg(any(unix, windows))]
pub use crate::folder::{FolderStore, FolderWriter};
pub use crate::memory::{MemoryStore, MemoryWriter};
