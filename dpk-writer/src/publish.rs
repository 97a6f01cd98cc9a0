//! Putting objects into a store, in the order that keeps it whole at every moment: blobs before
//! their manifest, manifests before their root, and the root before `latest` moves.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use dpk::manifest::{self, Kind, Manifest};
use dpk::root::{Mode, Snapshot};
use dpk::store::{Content, Package, Store, StoreWriter};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Result, SuffixList, Tag, Timestamp};
use dpk_reader::fetch;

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
            .layer("public_suffix_list.dat", file.0)
            .annotation("sha256", list.sha256())
            .annotation("bytes", file.0.size())
            .annotation("url", "https://publicsuffix.org/list/public_suffix_list.dat")
            .build()?;
        Ok(Some(Self::new(Package::Ref, tag, manifest, vec![file])))
    }

    async fn put(self, writer: &impl StoreWriter) -> Result<()> {
        let config = in_memory(&Bytes::from_static(manifest::EMPTY_CONFIG));
        for (blob, content) in self.blobs.into_iter().chain([config]) {
            writer.put_blob(self.package, blob, content).await?;
        }
        writer.put_manifest(self.package, &self.tag, self.manifest.to_bytes()).await
    }
}

fn in_memory(bytes: &Bytes) -> (Blob, Arc<dyn Content>) {
    (Blob::of(bytes), Arc::new(bytes.clone()))
}

/// The live root, or `None` for a store in which no corpus has begun.
pub(crate) async fn live_root(store: &impl Store) -> Result<Option<(Digest, Snapshot)>> {
    let live = fetch::root(store, Tag::latest().into(), Mode::Writer).await?;
    if live.is_some() {
        return Ok(live);
    }
    let dated = store.tags(Package::Root).await?.into_iter().filter(|tag| tag.starts_with("r-"));
    let Some(newest) = dated.filter_map(|tag| tag.parse::<Tag>().ok()).max() else {
        return Ok(None);
    };
    // An interrupted first run leaves a root too, but only a live root gets a successor.
    match fetch::root(store, newest.clone().into(), Mode::Writer).await? {
        Some((digest, snapshot)) if snapshot.root().seq() > 1 => {
            // Another writer may have got there since `latest` was read.
            let live = fetch::root(store, Tag::latest().into(), Mode::Writer).await?;
            let cause = format_args!(
                "the store has lost root:latest, and a new corpus would hide the old; \
                 its newest root is {newest} ({digest})"
            );
            live.map(Some).ok_or_else(|| Error::new(ErrorKind::Corrupt, cause))
        }
        _ => Ok(None),
    }
}

/// The first second from `time` on whose root tag is free. An interrupted run may have taken one.
pub(crate) async fn free_root_time(store: &impl Store, mut time: Timestamp) -> Result<Timestamp> {
    while time < Timestamp::MAX
        && store.manifest(Package::Root, &Tag::root(time).into()).await?.is_some()
    {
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
    let (digest, tag) = (manifest.digest(), Tag::root(snapshot.root().created()));
    let root = Upload::new(
        Package::Root,
        tag,
        manifest,
        snapshot.layers().iter().map(in_memory).collect(),
    );
    for upload in uploads.into_iter().chain([root]) {
        upload.put(writer).await?;
    }
    writer.move_tag(Package::Root, &Tag::latest(), from, digest).await?;

    // A registry has no atomic move, so a lost race shows only here.
    let latest = store.manifest(Package::Root, &Tag::latest().into()).await?;
    if latest.is_none_or(|latest| Digest::of(&latest) != digest) {
        let cause =
            "another writer moved the root at the same time; run this again to add what was lost";
        return Err(Error::new(ErrorKind::Conflict, cause));
    }
    Ok(digest)
}
