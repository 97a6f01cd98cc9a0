//! The three layers of a root manifest.

use alloc::collections::BTreeSet;

use super::{Mode, Root};
use crate::json::{Json, OrFault};
use crate::manifest::{Kind, Manifest};
use crate::source::Registry;
use crate::{Blob, Bytes, Error, ErrorKind, Quoted, Result, RootFault};

const ROOT: &str = Snapshot::TITLES[0];
const SOURCES: &str = Snapshot::TITLES[1];
const COVERAGE: &str = Snapshot::TITLES[2];
const NOTHING_MEASURED: &[u8] = b"{\"as_of\":null,\"day\":null,\"pairs\":[],\"gaps\":{}}\n";

/// The three layers of a root manifest, checked against each other: the state of a corpus at one
/// moment. See the [module](super) for an example.
#[derive(Clone, Debug)]
pub struct Snapshot {
    root: Root,
    registry: Registry,
    layers: [Bytes; 3],
    mode: Mode,
}

impl Snapshot {
    /// The titles of the layers. Every array of three here is in this order.
    pub const TITLES: [&str; 3] = ["root.json", "sources.json", "coverage.json"];
    /// The most bytes that a root manifest may have.
    pub const MAX_MANIFEST_BYTES: usize = 64 << 10;
    /// The most bytes that a layer may have.
    pub const MAX_LAYER_BYTES: u64 = 8 << 20;

    /// Returns the snapshot of `root`. The registry takes each source's `through` from it, and
    /// `coverage` defaults to a table with nothing measured.
    ///
    /// # Errors
    ///
    /// Those of [`parse`](Self::parse) in [`Mode::Writer`], above all
    /// [`Sources`](RootFault::Sources) if a live pack's source is not registered.
    pub fn new(root: Root, mut registry: Registry, coverage: Option<Bytes>) -> Result<Self> {
        registry.set_through(root.through());
        let coverage = coverage.unwrap_or(Bytes::from_static(NOTHING_MEASURED));
        Self::from_layers([root.to_bytes(), registry.to_layer(), coverage], Mode::Writer)
    }

    /// Returns the blobs to fetch for a root manifest, given as bytes or as a [`Manifest`].
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) if the manifest or a layer is too large.
    /// [`Schema`](RootFault::Schema) if it is no root manifest, repeats a title, lacks a layer or
    /// has an empty one, or in [`Mode::Writer`] has a fourth.
    pub fn layers_of(manifest: &(impl AsRef<[u8]> + ?Sized), mode: Mode) -> Result<[Blob; 3]> {
        let bytes = manifest.as_ref();
        check_size("the root manifest", bytes.len() as u64, Self::MAX_MANIFEST_BYTES as u64)?;
        let manifest = Manifest::parse(bytes).or_fault(RootFault::Schema)?;
        if manifest.kind() != Kind::Root {
            return Err(schema(format_args!("is of kind {}", manifest.kind())));
        }
        let mut seen = BTreeSet::new();
        for title in manifest.layers().iter().map(|layer| layer.title()) {
            if !title.is_empty() && !seen.insert(title) {
                return Err(schema(format_args!("has two layers {}", Quoted(title))));
            }
            if mode == Mode::Writer && !Self::TITLES.contains(&title) {
                return Err(schema(format_args!("has the unknown layer {}", Quoted(title))));
            }
        }
        let blob = |title| {
            let blob =
                manifest.layer(title).map(|layer| layer.blob()).filter(|blob| blob.size() > 0);
            let blob = blob.ok_or_else(|| schema(format_args!("has no bytes of {title}")))?;
            check_size(title, blob.size(), Self::MAX_LAYER_BYTES).map(|()| blob)
        };
        Ok([blob(ROOT)?, blob(SOURCES)?, blob(COVERAGE)?])
    }

    /// Reads and validates the layers, which the caller has [checked](Blob::check) against their
    /// blobs.
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) if a layer is too large, else the [`RootFault`] of the first
    /// rule broken, with a message that names the layer and the place.
    pub fn parse(layers: [impl AsRef<[u8]>; 3], mode: Mode) -> Result<Self> {
        Self::from_layers(layers.map(|layer| Bytes::copy_from_slice(layer.as_ref())), mode)
    }

    fn from_layers(layers: [Bytes; 3], mode: Mode) -> Result<Self> {
        for (title, layer) in Self::TITLES.into_iter().zip(&layers) {
            check_size(title, layer.len() as u64, Self::MAX_LAYER_BYTES)?;
        }
        let [root, sources, coverage] = &layers;
        let root = Root::parse(root, mode).map_err(|error| error.context(ROOT))?;
        let registry = Registry::parse_layer(sources).map_err(|error| error.context(SOURCES))?;
        registry.check_through(root.through()).map_err(|error| error.context(SOURCES))?;
        (Json::parse(coverage).and_then(Json::object).or_fault(RootFault::Schema))
            .map_err(|error| error.context(COVERAGE))?;
        Ok(Self { root, registry, layers, mode })
    }

    /// Returns the root, which lists the live packs.
    pub fn root(&self) -> &Root {
        &self.root
    }

    /// Returns the registry of the corpus's sources.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Returns the layer `coverage.json`. It is a JSON object, about which the format says no more.
    pub fn coverage(&self) -> &Bytes {
        &self.layers[2]
    }

    /// Returns the mode in which the layers were validated.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Returns the bytes of the layers, exactly as they were read or are to be stored.
    pub fn layers(&self) -> &[Bytes; 3] {
        &self.layers
    }

    /// Returns the manifest under which to store the [`layers`](Self::layers). For a snapshot that
    /// was read, the stored manifest may differ from it in its annotations.
    pub fn manifest(&self) -> Manifest {
        let mut builder = Manifest::builder(Kind::Root, self.root.created());
        for (title, layer) in Self::TITLES.into_iter().zip(&self.layers) {
            builder = builder.layer(title, Blob::of(layer));
        }
        builder
            .annotation("root_seq", self.root.seq())
            .build()
            .expect("the titles are fixed and the annotation is a number")
    }
}

fn check_size(what: &str, size: u64, max: u64) -> Result<()> {
    if size <= max {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Limit, format_args!("{what} has {size} bytes; the limit is {max}")))
}

fn schema(problem: impl core::fmt::Display) -> Error {
    Error::new(RootFault::Schema, format_args!("the root manifest {problem}"))
}
