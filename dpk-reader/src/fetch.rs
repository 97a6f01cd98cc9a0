//! Whole objects from a store, each checked against its digest: manifests, roots and suffix lists.

use alloc::vec::Vec;

use dpk::dump::Listing;
use dpk::manifest::Manifest;
use dpk::root::{Entry, Mode, Snapshot};
use dpk::store::{Package, Reference, Store};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Hasher, Result, Sha256, SuffixList, Tag};

use crate::join;
use crate::options::check_limit;

/// The manifest at `reference`, unless there is none.
///
/// # Errors
///
/// [`Corrupt`](ErrorKind::Corrupt) if it is malformed or not the digest asked for, and whatever the
/// store fails with.
pub async fn manifest(
    store: &impl Store,
    package: Package,
    reference: Reference,
) -> Result<Option<Manifest>> {
    let Some(bytes) = store.manifest(package, &reference).await? else { return Ok(None) };
    let parse = || {
        if let Reference::Digest(digest) = reference {
            Blob::new(digest, bytes.len() as u64).check(Blob::of(&bytes))?;
        }
        Manifest::parse(&bytes)
    };
    parse().map(Some).map_err(|error| error.context(format_args!("{package}:{reference}")))
}

/// The manifest of a root's entry.
///
/// # Errors
///
/// [`NotFound`](ErrorKind::NotFound) if the store has lost it, and as [`manifest`].
pub async fn manifest_of(store: &impl Store, entry: &Entry) -> Result<Manifest> {
    let package = entry.package();
    let tag = entry.tag();
    let digest = entry.manifest();
    manifest(store, package, digest.into()).await?.ok_or_else(|| {
        Error::new(
            ErrorKind::NotFound,
            format_args!("{package}:{tag}: its manifest {digest} is missing"),
        )
    })
}

/// The digest and content of the root at `reference`, unless there is none: two round trips.
///
/// # Errors
///
/// [`Root`](ErrorKind::Root) if it is invalid in `mode`, and as [`manifest`].
pub async fn root(
    store: &impl Store,
    reference: Reference,
    mode: Mode,
) -> Result<Option<(Digest, Snapshot)>> {
    let Some(manifest) = manifest(store, Package::Root, reference).await? else { return Ok(None) };
    Ok(Some((manifest.digest(), snapshot(store, &manifest, mode).await?)))
}

/// The content of a root manifest: one round trip.
///
/// # Errors
///
/// As [`root`].
pub async fn snapshot(store: &impl Store, manifest: &Manifest, mode: Mode) -> Result<Snapshot> {
    let reads = Snapshot::layers_of(manifest, mode)?.map(|layer| blob(store, Package::Root, layer));
    let layers = join::in_order(Vec::from(reads), 3).await?;
    Snapshot::parse([&layers[0], &layers[1], &layers[2]], mode)
}

/// The dated tags of the store's roots, oldest first. One whose writer was killed, or lost a race,
/// has never been live.
///
/// # Errors
///
/// Whatever the store fails with.
pub async fn root_tags(store: &impl Store) -> Result<Vec<Tag>> {
    let tags = store.tags(Package::Root).await?;
    let mut tags =
        Vec::from_iter(tags.iter().filter(|tag| is_dated(tag)).flat_map(|tag| tag.parse()));
    tags.sort_unstable();
    Ok(tags)
}

pub(crate) fn is_dated(tag: &str) -> bool {
    tag.replace(|it: char| it.is_ascii_digit(), "0") == "r-00000000t000000z"
}

/// The store's copy of the Public Suffix List with this hash: two round trips.
///
/// # Errors
///
/// [`NotFound`](ErrorKind::NotFound) if it has none, and as [`manifest`].
pub async fn suffix_list(store: &impl Store, hash: Sha256) -> Result<SuffixList> {
    let tag = Tag::psl(hash);
    let manifest = manifest(store, Package::Ref, tag.clone().into()).await?;
    let mut layers = manifest.iter().flat_map(Manifest::layers).map(|layer| layer.blob());
    let file = layers.find(|file| file.digest().sha256() == hash).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format_args!("the store lacks its suffix list, ref:{tag}"))
    })?;
    check_limit(&tag, file.size(), SuffixList::MAX_BYTES as u64)?;
    SuffixList::parse(blob(store, Package::Ref, file).await?)
}

/// The layer `title` of a manifest in `package`, unless it has none.
///
/// # Errors
///
/// [`Limit`](ErrorKind::Limit) if it has over `max_bytes`, [`Corrupt`](ErrorKind::Corrupt) if it is
/// not what its digest says, and whatever the store fails with.
pub async fn layer(
    store: &impl Store,
    package: Package,
    manifest: &Manifest,
    title: &str,
    max_bytes: u64,
) -> Result<Option<Bytes>> {
    let Some(layer) = manifest.layer(title) else { return Ok(None) };
    check_limit(title, layer.blob().size(), max_bytes)?;
    blob(store, package, layer.blob()).await.map(Some).map_err(|error| error.context(title))
}

/// The dumps that a manifest in `package` lists, if any.
///
/// # Errors
///
/// As [`layer`] and [`Listing::parse`].
pub async fn listing(store: &impl Store, package: Package, manifest: &Manifest) -> Result<Listing> {
    let bytes = layer(store, package, manifest, Listing::TITLE, Listing::MAX_BYTES).await?;
    bytes.map_or(Ok(Listing::default()), |bytes| Listing::parse(&bytes))
}

/// All of a blob whose size the caller has capped.
async fn blob(store: &impl Store, package: Package, blob: Blob) -> Result<Bytes> {
    let bytes =
        store.read(package, blob, 0..blob.size()).await.map_err(|error| error.context(package))?;
    let checked = blob.check(Blob::of(&bytes)).inspect_err(|_| store.distrust(package, blob));
    checked.map_err(|error| error.context(package))?;
    Ok(bytes)
}

/// Checks a blob of any size against its digest, `step` bytes at a time.
///
/// # Errors
///
/// [`Corrupt`](ErrorKind::Corrupt) if it has other bytes, and whatever the store fails with.
pub async fn check_blob(store: &impl Store, package: Package, blob: Blob, step: u64) -> Result<()> {
    let mut hasher = Hasher::default();
    let mut start = 0;
    while start < blob.size() {
        let end = blob.size().min(start.saturating_add(step.max(1)));
        hasher.update(&store.read(package, blob, start..end).await?);
        start = end;
    }
    blob.check(hasher.finish())
}
