//! A store that reads a folder through any file system.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dpk::store::{Content, Package, Reference, Store};
use dpk::{Blob, Bytes, Result};

use super::Layout;

/// The files that a [`FolderReader`] reads. Each error should name its path.
pub trait FileSystem: fmt::Debug + Send + Sync {
    /// Opens the file at `path`, or returns `None` if there is none.
    ///
    /// # Errors
    ///
    /// Whatever keeps a file that exists from being opened.
    fn open(&self, path: &Path) -> Result<Option<OpenFile>>;

    /// Lists the names in `folder`. One that does not exist has none.
    ///
    /// # Errors
    ///
    /// Whatever keeps a folder that exists from being listed.
    fn list(&self, folder: &Path) -> Result<Vec<String>>;
}

/// A file that a [`FileSystem`] has opened. It must keep its bytes even if a writer replaces it.
#[derive(Debug)]
pub struct OpenFile {
    pub(super) content: Box<dyn Content>,
    pub(super) size: u64,
}

impl OpenFile {
    /// Makes a file of `size` bytes. No range beyond those is asked of `content`.
    pub fn new(content: impl Content + 'static, size: u64) -> Self {
        Self { content: Box::new(content), size }
    }
}

/// A corpus in a folder that the standard library cannot reach, as from WebAssembly or inside an
/// archive. It only reads. For a folder on disk, use a `FolderStore`.
///
/// ```
/// use std::path::Path;
///
/// use dpk::store::{Package, Store};
/// use dpk::{Bytes, Result};
/// use ghcr_client::{FileSystem, FolderReader, OpenFile};
///
/// /// Files that are compiled into the program.
/// #[derive(Debug)]
/// struct Embedded(&'static [(&'static str, &'static [u8])]);
///
/// impl FileSystem for Embedded {
///     fn open(&self, path: &Path) -> Result<Option<OpenFile>> {
///         let file = self.0.iter().find(|(name, _)| path == Path::new(name));
///         Ok(file.map(|(_, bytes)| OpenFile::new(Bytes::from_static(bytes), bytes.len() as u64)))
///     }
///
///     fn list(&self, folder: &Path) -> Result<Vec<String>> {
///         let inside = self.0.iter().flat_map(|(name, _)| Path::new(name).strip_prefix(folder));
///         Ok(inside.map(|name| name.display().to_string()).collect())
///     }
/// }
///
/// let store = FolderReader::new(Embedded(&[("corpus/root/tags/r-1", b"")]), "corpus");
/// assert_eq!(pollster::block_on(store.tags(Package::Root))?, ["r-1"]);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone)]
pub struct FolderReader {
    path: Arc<Path>,
    layouts: Arc<HashMap<Package, Layout>>,
}

impl FolderReader {
    /// Makes the store in the folder `path` of `files`. Nothing is read until it is used.
    pub fn new(files: impl FileSystem + 'static, path: impl Into<PathBuf>) -> Self {
        let files: Arc<dyn FileSystem> = Arc::new(files);
        let path = path.into();
        let mut layouts = HashMap::new();
        for &package in Package::ALL {
            layouts.insert(package, Layout::new(files.clone(), path.join(package.as_str())));
        }
        Self { path: path.into(), layouts: Arc::new(layouts) }
    }

    /// Returns the folder, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn layout(&self, package: Package) -> &Layout {
        &self.layouts[&package]
    }
}

impl Store for FolderReader {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        match reference {
            Reference::Tag(tag) => self.layout(package).tagged_manifest(tag),
            Reference::Digest(digest) => self.layout(package).manifest(*digest),
        }
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        self.layout(package).read(blob, range)
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.layout(package).tags()
    }
}

impl fmt::Debug for FolderReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FolderReader").field(&self.path).finish()
    }
}

impl fmt::Display for FolderReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}
