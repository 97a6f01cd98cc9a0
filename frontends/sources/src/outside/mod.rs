//! Segments from a publisher that holds no credential of ours, and of which we know only the public key.
//! `spec/directory.md` has the rules.
//!
//! ```no_run
//! use dpk_directory::{Client, SecretKey};
//! use dpk_sources::outside::{Export, Pull};
//! use dpk_writer::{FolderStore, live::Fetch};
//!
//! // On the publisher's machine, where any web server serves the folder:
//! let key = SecretKey::read("scanner.key".as_ref())?;
//! Export::new().write(FolderStore::new("scans"), &key, "public".as_ref())?;
//!
//! // On ours:
//! let (store, fetch) = (FolderStore::new("corpus"), Fetch::new());
//! let pull = Pull::by_directory(key.public(), "my-scanner".parse()?, Client::new("https://directory.example")?);
//! fetch.advance(&store, &[fetch.propose(&pull, &store)?])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod export;
mod index;
mod pull;

pub use self::export::{Export, Exported};
pub use self::pull::Pull;

/// Where a blob is, below the folder.
fn path_of(blob: dpk::Blob) -> String {
    format!("blobs/{}", blob.digest().sha256())
}
