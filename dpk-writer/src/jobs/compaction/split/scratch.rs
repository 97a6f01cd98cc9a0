//! Built ranges in the scratch store, where each is a pack of its own in the package `state`.

use dpk::manifest::{Kind, Manifest};
use dpk::store::{Package, Store, WritableStore};
use dpk::{Error, ErrorKind, Result, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, StoredPack};
use dpk_reader::verify::Verifier;
use dpk_reader::{Cache, Options, fetch};

use super::format::Range;
use crate::WrittenPack;
use crate::machinery::publish::{self, Upload};

/// Stores `pack` as the rows of `range`.
pub(super) fn put(
    scratch: &impl WritableStore,
    range: &Range,
    pack: &WrittenPack,
    created: Timestamp,
) -> Result<()> {
    let manifest = pack
        .describe(Manifest::builder(Kind::Pack, created))
        .annotation("range", range.id())
        .build()?;
    let upload = Upload::new(Package::State, range.tag()?, manifest, pack.blobs().collect());
    let writer = wait(scratch.writer())?;
    wait(publish::put(&writer, upload))
}

/// Reads the manifest of `range`, or fails with `NotFound` if the range has not been built.
pub(super) fn read_manifest(scratch: &impl Store, range: &Range) -> Result<Manifest> {
    let Some(manifest) = wait(fetch::manifest(scratch, Package::State, range.tag()?.into()))?
    else {
        let cause = format_args!("it has not been run, for {}", range.pack);
        return Err(Error::new(ErrorKind::NotFound, cause));
    };
    let stored_id = manifest.annotation("range").and_then(|id| id.parse().ok());
    if stored_id != Some(range.id()) {
        return Err(Error::new(ErrorKind::Corrupt, "another range is stored in its place"));
    }
    Ok(manifest)
}

/// Opens the rows of `range`, after checking that they are sound and lie within it.
pub(super) fn open_verified<'a, S: Store>(
    scratch: &'a S,
    range: &Range,
    manifest: &Manifest,
) -> Result<Pack<StoredPack<&'a S>>> {
    let source = StoredPack::new(&range.pack, scratch, Package::State, manifest.pack_layers()?);
    wait(Verifier::new().manifest(manifest).verify(source.clone(), None))?.ensure_sound()?;

    let pack = wait(Pack::open(source, Options::new().cache(Cache::new(0))))?;
    let keys = range.keys();
    if let Some((least, greatest)) = pack.head().key_bounds()
        && !(keys.contains(least) && keys.contains(greatest))
    {
        return Err(Error::new(ErrorKind::Corrupt, "it has keys of another range"));
    }
    Ok(pack)
}
