//! Putting objects into a store, with the blobs before the manifest that names them.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use dpk::manifest::{self, Manifest};
use dpk::store::{Content, Package, Store, StoreWriter};
use dpk::{Blob, Bytes, Digest, ErrorKind, Result, Tag, Timestamp};
use dpk_reader::join;

/// This is enough to hide a registry's round trips, and few enough to stay within its limit on pushes.
pub(crate) const WRITES_AT_ONCE: usize = 8;

/// Each attempt at a tag is lost to a writer that has taken it, so this many can want it at once.
const MAX_ATTEMPTS_AT_A_TAG: usize = 32;

/// A manifest that is to be stored under a free tag, with those of its blobs that the store may lack.
#[derive(Clone)]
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

    /// An object whose only layer is the file `bytes`, under the name `title`.
    pub(crate) fn of_file(
        package: Package,
        tag: Tag,
        manifest: manifest::Builder,
        title: &str,
        bytes: &Bytes,
    ) -> Result<Self> {
        let (blob, content) = in_memory(bytes);
        let manifest = manifest.layer(title, blob).annotation("sha256", blob.digest().sha256());
        Ok(Self::new(package, tag, manifest.build()?, vec![(blob, content)]))
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.manifest
    }
}

/// Describes `bytes` as a blob, and offers them as its content.
pub(crate) fn in_memory(bytes: &Bytes) -> (Blob, Arc<dyn Content>) {
    (Blob::of(bytes), Arc::new(bytes.clone()))
}

/// The configuration blob that every manifest names.
pub(crate) fn empty_config() -> (Blob, Arc<dyn Content>) {
    in_memory(&Bytes::from_static(manifest::EMPTY_CONFIG))
}

/// Finds the first second from `earliest` on whose tag is free. An interrupted run may have taken one.
pub(crate) async fn free_time(
    store: &impl Store,
    package: Package,
    tag_of: fn(Timestamp) -> Tag,
    earliest: Timestamp,
) -> Result<Timestamp> {
    let mut time = earliest;
    while time < Timestamp::MAX && store.manifest(package, &tag_of(time).into()).await?.is_some() {
        time = time.saturating_add(1);
    }
    Ok(time)
}

/// Calls `choose_tag_and_put` again whenever another writer takes the tag between the two steps.
pub(crate) fn retry_if_taken<T>(mut choose_tag_and_put: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..MAX_ATTEMPTS_AT_A_TAG {
        match choose_tag_and_put() {
            Err(error) if error.kind() == ErrorKind::Conflict => {}
            outcome => return outcome,
        }
    }
    choose_tag_and_put()
}

/// Stores `layers`, and then makes their `manifest` the latest of `package` in place of `previous`.
pub(crate) async fn append(
    writer: &impl StoreWriter,
    package: Package,
    previous: Option<Digest>,
    manifest: &Manifest,
    layers: Vec<(Blob, Arc<dyn Content>)>,
) -> Result<()> {
    let blobs = layers.into_iter().chain([empty_config()]);
    let blob_writes = blobs.map(|(blob, content)| writer.put_blob(package, blob, content));
    join::in_any_order(blob_writes, WRITES_AT_ONCE).await?;
    writer.append(package, previous, manifest).await
}

/// Points the moving `tag` at the stored manifest `to`, wherever it points now.
pub(crate) async fn point_tag(
    store: &impl Store,
    writer: &impl StoreWriter,
    package: Package,
    tag: &Tag,
    to: Digest,
) -> Result<()> {
    let from = store.manifest(package, &tag.clone().into()).await?.map(|bytes| Digest::of(&bytes));
    if from == Some(to) { Ok(()) } else { writer.move_tag(package, tag, from, to).await }
}

/// Stores the blobs of `upload`, and then its manifest.
pub(crate) async fn put(writer: &impl StoreWriter, upload: Upload) -> Result<()> {
    put_all(writer, vec![upload]).await
}

/// Stores the blobs of all `uploads`, each only once, and then their manifests.
pub(crate) async fn put_all(writer: &impl StoreWriter, uploads: Vec<Upload>) -> Result<()> {
    let mut blobs = BTreeMap::new();
    for upload in &uploads {
        for (blob, content) in upload.blobs.iter().cloned().chain([empty_config()]) {
            blobs.insert((upload.package, blob.digest()), (blob, content));
        }
    }
    let blob_writes = blobs
        .into_iter()
        .map(|((package, _), (blob, content))| writer.put_blob(package, blob, content));
    join::in_any_order(blob_writes, WRITES_AT_ONCE).await?;

    let manifest_writes = uploads
        .iter()
        .map(|upload| writer.put_manifest(upload.package, &upload.tag, upload.manifest.to_bytes()));
    join::in_any_order(manifest_writes, WRITES_AT_ONCE).await?;
    Ok(())
}

/// The manifest of a tier pack's build `number`. A rebuild states its number, or it could have the very
/// bytes of an earlier build.
pub(crate) fn manifest_of_build(draft: &manifest::Builder, number: u64) -> Result<Manifest> {
    match number {
        1 => draft.clone().build(),
        _ => draft.clone().annotation("attempt", number).build(),
    }
}
