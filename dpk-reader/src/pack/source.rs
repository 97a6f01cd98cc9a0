//! Where a pack's bytes come from: a store, memory or loose files.

use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::Range;

use dpk::pack::{PackLayer, PackLayers};
use dpk::root::Entry;
use dpk::store::{Content, Package, Store};
use dpk::{Bytes, Digest, Error, ErrorKind, Result};

/// A source of the bytes of one pack.
pub trait PackSource {
    /// Returns the name by which errors call the pack.
    fn name(&self) -> &str;

    /// Returns the size of `layer`, or `None` if the pack lacks it.
    fn size(&self, layer: PackLayer) -> Option<u64>;

    /// Returns the digest that `layer` should have, if one is known.
    fn digest(&self, layer: PackLayer) -> Option<Digest> {
        let _ = layer;
        None
    }

    /// Reads exactly the bytes `range` of `layer`, in one request.
    fn read(&self, layer: PackLayer, range: Range<u64>) -> impl Future<Output = Result<Bytes>>;

    /// Is called when bytes of the pack have failed their check, so that a cache can drop them.
    fn distrust(&self) {}
}

/// A pack in a [`Store`].
#[derive(Clone, Debug)]
pub struct StoredPack<S> {
    store: S,
    location: Arc<Location>,
}

#[derive(Debug)]
struct Location {
    name: String,
    package: Package,
    layers: PackLayers,
}

impl<S> StoredPack<S> {
    /// Describes the pack that is made of `layers` in `package`. Errors will call it `name`.
    pub fn new(name: impl Display, store: S, package: Package, layers: PackLayers) -> Self {
        Self { store, location: Arc::new(Location { name: name.to_string(), package, layers }) }
    }

    /// Describes the pack of a root's entry.
    pub fn of_entry(store: S, entry: &Entry) -> Self {
        let package = entry.package();
        Self::new(format_args!("{package}:{}", entry.tag()), store, package, entry.layers().clone())
    }

    /// Describes the time copy of a root's entry, if it has one.
    pub fn time_copy_of(store: S, entry: &Entry) -> Option<Self> {
        let package = entry.package();
        let layers = entry.time_copy()?.clone();
        let name = format_args!("{package}:{} (time copy)", entry.tag());
        Some(Self::new(name, store, package, layers))
    }

    /// Returns the same pack, to be read through another `store`.
    pub(crate) fn in_store<T>(&self, store: T) -> StoredPack<T> {
        StoredPack { store, location: self.location.clone() }
    }

    pub(crate) fn label(&self) -> &str {
        &self.location.name
    }
}

impl<S: Store> PackSource for StoredPack<S> {
    fn name(&self) -> &str {
        self.label()
    }

    fn size(&self, layer: PackLayer) -> Option<u64> {
        self.location.layers.get(layer).map(|blob| blob.size())
    }

    fn digest(&self, layer: PackLayer) -> Option<Digest> {
        self.location.layers.get(layer).map(|blob| blob.digest())
    }

    async fn read(&self, layer: PackLayer, range: Range<u64>) -> Result<Bytes> {
        let blob = self.location.layers.get(layer).ok_or_else(|| missing(layer))?;
        self.store.read(self.location.package, blob, range).await
    }

    fn distrust(&self) {
        let Location { package, layers, .. } = &*self.location;
        for (_, blob) in layers.iter() {
            self.store.distrust(*package, blob);
        }
    }
}

/// A pack in memory or in loose files.
#[derive(Clone, Debug)]
pub struct LocalPack {
    name: String,
    index: SizedContent,
    parts: Vec<SizedContent>,
}

#[derive(Clone, Debug)]
struct SizedContent {
    content: Arc<dyn Content>,
    size: u64,
}

impl LocalPack {
    /// Makes a pack of the index `idx` and these `parts`, each given with its size.
    pub fn new(
        name: impl Display,
        idx: (Arc<dyn Content>, u64),
        parts: impl IntoIterator<Item = (Arc<dyn Content>, u64)>,
    ) -> Self {
        let sized = |(content, size)| SizedContent { content, size };
        Self {
            name: name.to_string(),
            index: sized(idx),
            parts: parts.into_iter().map(sized).collect(),
        }
    }

    /// Makes a pack of an index and parts that are in memory.
    pub fn from_bytes(idx: impl Into<Bytes>, parts: impl IntoIterator<Item: Into<Bytes>>) -> Self {
        let with_size = |bytes: Bytes| {
            let size = bytes.len() as u64;
            (Arc::new(bytes) as Arc<dyn Content>, size)
        };
        Self::new("pack", with_size(idx.into()), parts.into_iter().map(Into::into).map(with_size))
    }

    fn layer(&self, layer: PackLayer) -> Option<&SizedContent> {
        match layer {
            PackLayer::Index => Some(&self.index),
            PackLayer::Part(number) => self.parts.get(usize::from(number)),
            _ => None,
        }
    }
}

#[cfg(all(feature = "std", any(unix, windows)))]
impl LocalPack {
    /// Opens the pack in the files `idx`, `part.000` and so on of `folder`, as `oras pull` leaves
    /// them.
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) without an `idx`, and [`Io`](ErrorKind::Io).
    pub fn from_folder(folder: impl AsRef<std::path::Path>) -> Result<Self> {
        let folder = folder.as_ref();
        Self::from_files(folder, "")?.ok_or_else(|| {
            let message =
                format_args!("{} is not a folder with a file named idx", folder.display());
            Error::new(ErrorKind::NotFound, message)
        })
    }

    /// Opens the time copy in the files `time.idx`, `time.part.000` and so on of `folder`, if it
    /// has one.
    ///
    /// # Errors
    ///
    /// [`Io`](ErrorKind::Io).
    pub fn time_copy_from_folder(folder: impl AsRef<std::path::Path>) -> Result<Option<Self>> {
        Self::from_files(folder.as_ref(), "time.")
    }

    fn from_files(folder: &std::path::Path, prefix: &str) -> Result<Option<Self>> {
        let open =
            |layer: PackLayer| open_if_exists(&folder.join(alloc::format!("{prefix}{layer}")));
        let Some(idx) = open(PackLayer::Index)? else { return Ok(None) };
        let parts = (0..u16::MAX).map_while(|number| open(PackLayer::Part(number)).transpose());
        let suffix = if prefix.is_empty() { "" } else { " (time copy)" };
        let name = format_args!("{}{suffix}", folder.display());
        Ok(Some(Self::new(name, idx, parts.collect::<Result<Vec<_>>>()?)))
    }
}

/// Opens a file, and returns it with its size.
#[cfg(all(feature = "std", any(unix, windows)))]
fn open_if_exists(path: &std::path::Path) -> Result<Option<(Arc<dyn Content>, u64)>> {
    use std::io::ErrorKind::{NotADirectory, NotFound};

    let at_path = |error| Error::from(error).context(path.display());
    let file = match std::fs::File::open(path) {
        Ok(file) => file,
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
        Err(error) => return Err(at_path(error)),
    };
    let size = file.metadata().map_err(at_path)?.len();
    Ok(Some((Arc::new(file), size)))
}

impl PackSource for LocalPack {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self, layer: PackLayer) -> Option<u64> {
        self.layer(layer).map(|file| file.size)
    }

    async fn read(&self, layer: PackLayer, range: Range<u64>) -> Result<Bytes> {
        let file = self.layer(layer).ok_or_else(|| missing(layer))?;
        file.content.read_range(range)
    }
}

fn missing(layer: PackLayer) -> Error {
    Error::new(ErrorKind::NotFound, format_args!("there is no {layer}"))
}
