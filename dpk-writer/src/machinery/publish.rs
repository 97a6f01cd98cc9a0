//! Putting objects into a store, in the order that keeps it whole at every moment: blobs before
//! their manifest, manifests before their root, and the root before `latest` moves.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use dpk::manifest::{self, Kind, Manifest};
use dpk::root::{Mode, Snapshot};
use dpk::store::{Content, Package, Store, StoreWriter};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Result, SuffixList, Tag, Timestamp};
use dpk_reader::fetch;
use futures_util::{StreamExt, TryStreamExt, stream};

/// Enough to hide a registry's round trips, and few enough to stay within its limit on pushes.
pub(crate) const WRITES_AT_ONCE: usize = 8;

/// A manifest for a free tag, and those of its blobs that the store may lack.
pub(crate) struct Upload {
    package: Package,
    tag: Tag,
    manifest: Manifest,
    blobs: Vec<(Blob, Arc<dyn Content>)>,
}

impl Upload {
    pub(crate) fn new(
        package: Package,
        tag: Tag,
        manifest: Manifest,
        blobs: Vec<(Blob, Arc<dyn Content>)>,
    ) -> Self {
        Self { package, tag, manifest, blobs }
    }

    /// An object of one layer.
    pub(crate) fn of_file(
        (package, tag): (Package, Tag),
        manifest: manifest::Builder,
        (title, bytes): (&str, &Bytes),
    ) -> Result<Self> {
        let file = in_memory(bytes);
        let manifest = manifest.layer(title, file.0).annotation("sha256", file.0.digest().sha256());
        Ok(Self::new(package, tag, manifest.build()?, vec![file]))
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The upload of `list`, unless the store has it.
    pub(crate) async fn of_suffix_list(
        store: &impl Store,
        list: &SuffixList,
        now: Timestamp,
    ) -> Result<Option<Self>> {
        let tag = Tag::psl(list.sha256());
        let file = in_memory(list.file());
        if let Some(stored) = fetch::manifest(store, Package::Ref, tag.clone().into()).await? {
            if stored.layers().iter().all(|layer| layer.blob() != file.0) {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    format_args!("ref:{tag} holds another suffix list"),
                ));
            }
            return Ok(None);
        }
        let manifest = Manifest::builder(Kind::Ref, list.version().unwrap_or(now))
            .annotation("bytes", file.0.size())
            .annotation("url", "https://publicsuffix.org/list/public_suffix_list.dat");
        Self::of_file((Package::Ref, tag), manifest, ("public_suffix_list.dat", list.file()))
            .map(Some)
    }
}

pub(crate) fn in_memory(bytes: &Bytes) -> (Blob, Arc<dyn Content>) {
    (Blob::of(bytes), Arc::new(bytes.clone()))
}

pub(crate) fn empty_config() -> (Blob, Arc<dyn Content>) {
    in_memory(&Bytes::from_static(manifest::EMPTY_CONFIG))
}

/// Runs `jobs`, at most `at_once` at a time, and gives their results in any order.
pub(crate) async fn side_by_side<T>(
    jobs: impl IntoIterator<Item: Future<Output = Result<T>>>,
    at_once: usize,
) -> Result<Vec<T>> {
    stream::iter(jobs).buffer_unordered(at_once).try_collect().await
}

/// The live root, or `None` for a store in which no corpus has begun.
pub(crate) async fn live_root(store: &impl Store) -> Result<Option<(Digest, Snapshot)>> {
    let latest = || fetch::root(store, Tag::latest().into(), Mode::Writer);
    if let Some(live) = latest().await? {
        return Ok(Some(live));
    }
    // An interrupted first run leaves a root too, but only a live root gets a successor.
    let Some((_, newest)) = newest_root(store).await?.filter(|(_, it)| it.root().seq() > 1) else {
        return Ok(None);
    };
    let cause = format_args!(
        "the store has lost root:latest, and a new corpus would hide the old; to restore it, \
         roll back to the newest root, {}",
        Tag::root(newest.root().created())
    );
    // Another writer may have got there since `latest` was read.
    latest().await?.map(Some).ok_or_else(|| Error::new(ErrorKind::Corrupt, cause))
}

/// The root under the last dated tag, which may never have been live.
pub(crate) async fn newest_root(store: &impl Store) -> Result<Option<(Digest, Snapshot)>> {
    match fetch::root_tags(store).await?.pop() {
        Some(tag) => fetch::root(store, tag.into(), Mode::Writer).await,
        None => Ok(None),
    }
}

pub(crate) async fn free_root_time(store: &impl Store, time: Timestamp) -> Result<Timestamp> {
    free_time(store, (Package::Root, Tag::root), time).await
}

/// The first second from `time` on whose `tag` is free. An interrupted run may have taken one.
pub(crate) async fn free_time(
    store: &impl Store,
    (package, tag): (Package, fn(Timestamp) -> Tag),
    mut time: Timestamp,
) -> Result<Timestamp> {
    while time < Timestamp::MAX && store.manifest(package, &tag(time).into()).await?.is_some() {
        time = time.saturating_add(1);
    }
    Ok(time)
}

/// Stores `uploads` and `snapshot`, and moves `latest` to it from the root `from`.
pub(crate) async fn root(
    store: &impl Store,
    writer: &impl StoreWriter,
    uploads: Vec<Upload>,
    snapshot: &Snapshot,
    from: Option<Digest>,
) -> Result<Digest> {
    let manifest = snapshot.manifest();
    let digest = manifest.digest();
    let tag = Tag::root(snapshot.root().created());
    let layers = snapshot.layers().iter().map(in_memory).collect();
    let root = Upload::new(Package::Root, tag, manifest, layers);

    put_all(writer, uploads).await?;
    put_all(writer, vec![root]).await.map_err(as_lost_race)?;
    move_latest(store, writer, from, digest).await.map(|()| digest)
}

/// Stores the blobs of `uploads`, and then their manifests.
pub(crate) async fn put_all(writer: &impl StoreWriter, uploads: Vec<Upload>) -> Result<()> {
    let mut blobs = BTreeMap::new();
    for Upload { package, blobs: own, .. } in &uploads {
        for (blob, content) in own.iter().cloned().chain([empty_config()]) {
            blobs.insert((*package, blob.digest()), (blob, content));
        }
    }
    let put_blob = |((package, _), (blob, content))| writer.put_blob(package, blob, content);
    side_by_side(blobs.into_iter().map(put_blob), WRITES_AT_ONCE).await?;
    let put_manifest = async |Upload { package, tag, manifest, .. }| {
        writer.put_manifest(package, &tag, manifest.to_bytes()).await
    };
    side_by_side(uploads.into_iter().map(&put_manifest), WRITES_AT_ONCE).await.map(drop)
}

fn as_lost_race(error: Error) -> Error {
    let advice = "another writer moved the root at the same time; run this again";
    match error.kind() {
        ErrorKind::Conflict => Error::new(error.kind(), format_args!("{advice} ({error})")),
        _ => error,
    }
}

/// Makes the stored root `to` live in place of `from`.
pub(crate) async fn move_latest(
    store: &impl Store,
    writer: &impl StoreWriter,
    from: Option<Digest>,
    to: Digest,
) -> Result<()> {
    writer.move_tag(Package::Root, &Tag::latest(), from, to).await.map_err(as_lost_race)?;

    // A registry has no atomic move, so a race may show only now.
    let latest = store.manifest(Package::Root, &Tag::latest().into()).await?;
    if latest.is_none_or(|latest| Digest::of(&latest) != to) {
        let cause = format_args!("{to} did not stay live");
        return Err(as_lost_race(Error::new(ErrorKind::Conflict, cause)));
    }
    Ok(())
}
