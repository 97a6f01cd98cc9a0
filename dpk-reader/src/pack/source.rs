use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::Range;

use dpk::pack::{PackLayer, PackLayers};
use dpk::root::Entry;
use dpk::store::{Content, Package, Store};
use dpk::{Bytes, Digest, Error, ErrorKind, Result};

/// Where the bytes of one pack come from.
pub trait PackSource {
    /// What errors call the pack.
    fn name(&self) -> &str;

    /// The size of `layer`, unless the pack lacks it.
    fn size(&self, layer: PackLayer) -> Option<u64>;

    /// The digest that `layer` should have, where one is known.
    fn digest(&self, layer: PackLayer) -> Option<Digest> {
        let _ = layer;
        None
    }

    /// Exactly the bytes `range` of `layer`, in one request.
    fn read(&self, layer: PackLayer, range: Range<u64>) -> impl Future<Output = Result<Bytes>>;

    /// Says that bytes of the pack have failed their check, so that a cache can drop them.
    fn distrust(&self) {}
}

/// A pack in a [`Store`].
#[derive(Clone, Debug)]
pub struct StoredPack<S> {
    store: S,
    place: Arc<Place>,
}

#[derive(Debug)]
struct Place {
    name: String,
    package: Package,
    layers: PackLayers,
}

impl<S> StoredPack<S> {
    /// The pack made of `layers` in `package`, which errors will call `name`.
    pub fn new(name: impl Display, store: S, package: Package, layers: PackLayers) -> Self {
        Self { store, place: Arc::new(Place { name: name.to_string(), package, layers }) }
    }

    /// The pack of a root's entry.
    pub fn of_entry(store: S, entry: &Entry) -> Self {
        let package = entry.package();
        Self::new(format_args!("{package}:{}", entry.tag()), store, package, entry.layers().clone())
    }

    /// The time copy of a root's entry, if it has one.
    pub fn time_copy_of(store: S, entry: &Entry) -> Option<Self> {
        let package = entry.package();
        let layers = entry.time_copy()?.clone();
        Some(Self::new(
            format_args!("{package}:{} (time copy)", entry.tag()),
            store,
            package,
            layers,
        ))
    }

    pub(crate) fn in_store<T>(&self, store: T) -> StoredPack<T> {
        StoredPack { store, place: self.place.clone() }
    }

    pub(crate) fn label(&self) -> &str {
        &self.place.name
    }
}

impl<S: Store> PackSource for StoredPack<S> {
    fn name(&self) -> &str {
        self.label()
    }

    fn size(&self, layer: PackLayer) -> Option<u64> {
        self.place.layers.get(layer).map(|blob| blob.size())
    }

    fn digest(&self, layer: PackLayer) -> Option<Digest> {
        self.place.layers.get(layer).map(|blob| blob.digest())
    }

    async fn read(&self, layer: PackLayer, range: Range<u64>) -> Result<Bytes> {
        let blob = self.place.layers.get(layer).ok_or_else(|| missing(layer))?;
        self.store.read(self.place.package, blob, range).await
    }

    fn distrust(&self) {
        let Place { package, layers, .. } = &*self.place;
        layers.iter().for_each(|(_, blob)| self.store.distrust(*package, blob));
    }
}

/// A pack in memory or in loose files.
#[derive(Clone, Debug)]
pub struct LocalPack {
    name: String,
    idx: Piece,
    parts: Vec<Piece>,
}

type Piece = (Arc<dyn Content>, u64);

impl LocalPack {
    /// The pack with this index and these parts, each with its size.
    pub fn new(
        name: impl Display,
        idx: (Arc<dyn Content>, u64),
        parts: impl IntoIterator<Item = (Arc<dyn Content>, u64)>,
    ) -> Self {
        Self { name: name.to_string(), idx, parts: parts.into_iter().collect() }
    }

    /// The pack with these bytes.
    pub fn from_bytes(idx: impl Into<Bytes>, parts: impl IntoIterator<Item: Into<Bytes>>) -> Self {
        let sized = |bytes: Bytes| -> Piece { (Arc::new(bytes.clone()), bytes.len() as u64) };
        Self::new("pack", sized(idx.into()), parts.into_iter().map(Into::into).map(sized))
    }

    fn layer(&self, layer: PackLayer) -> Option<&Piece> {
        match layer {
            PackLayer::Index => Some(&self.idx),
            PackLayer::Part(number) => self.parts.get(usize::from(number)),
            _ => None,
        }
    }
}

#[cfg(all(feature = "std", any(unix, windows)))]
impl LocalPack {
    /// The pack in the files `idx`, `part.000`, ... of `folder`, as `oras pull` leaves them.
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

    /// The time copy in the files `time.idx`, `time.part.000`, ... of `folder`, if it has one.
    ///
    /// # Errors
    ///
    /// [`Io`](ErrorKind::Io).
    pub fn time_copy_from_folder(folder: impl AsRef<std::path::Path>) -> Result<Option<Self>> {
        Self::from_files(folder.as_ref(), "time.")
    }

    fn from_files(folder: &std::path::Path, prefix: &str) -> Result<Option<Self>> {
        use std::io::ErrorKind::{NotADirectory, NotFound};

        let open = |layer: PackLayer| {
            let path = folder.join(alloc::format!("{prefix}{layer}"));
            match std::fs::File::open(&path).and_then(|file| Ok((file.metadata()?.len(), file))) {
                Ok((size, file)) => Ok(Some((Arc::new(file) as Arc<dyn Content>, size))),
                Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
                Err(error) => Err(Error::from(error).context(path.display())),
            }
        };
        let Some(idx) = open(PackLayer::Index)? else { return Ok(None) };
        let parts = (0..u16::MAX).map_while(|number| open(PackLayer::Part(number)).transpose());
        let suffix = if prefix.is_empty() { "" } else { " (time copy)" };
        let name = format_args!("{}{suffix}", folder.display());
        Ok(Some(Self::new(name, idx, parts.collect::<Result<Vec<_>>>()?)))
    }
}

impl PackSource for LocalPack {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self, layer: PackLayer) -> Option<u64> {
        self.layer(layer).map(|&(_, size)| size)
    }

    async fn read(&self, layer: PackLayer, range: Range<u64>) -> Result<Bytes> {
        self.layer(layer).ok_or_else(|| missing(layer))?.0.read_range(range)
    }
}

fn missing(layer: PackLayer) -> Error {
    Error::new(ErrorKind::NotFound, format_args!("there is no {layer}"))
}
