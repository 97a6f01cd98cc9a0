//! Takes in segments from an outside publisher, who holds no credential for our store and is known
//! only by a public key. `spec/directory.md` has the rules.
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
//! let store = FolderStore::new("corpus");
//! let directory = Client::new("https://directory.example")?;
//! let pull = Pull::by_directory(key.public(), "my-scanner".parse()?, directory);
//! let fetch = Fetch::new();
//! let proposal = fetch.propose(&pull, &store)?;
//! fetch.advance(&store, &[proposal])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod export;
mod index;
mod pull;

pub use self::export::{Export, Exported};
pub use self::pull::Pull;

/// Returns the path of a blob within an exported folder.
fn path_of(blob: dpk::Blob) -> String {
    format!("blobs/{}", blob.digest().sha256())
}
