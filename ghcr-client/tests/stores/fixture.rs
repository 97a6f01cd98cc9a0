//! Short forms of the store calls, and a tiny corpus assembled by hand.

use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use dpk::manifest::{Builder, EMPTY_CONFIG, Kind, Manifest};
use dpk::store::{Package, Store, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, ErrorKind, Result, Sha256, Tag, Timestamp};
use ghcr_client::FolderStore;
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const SUFFIX_LIST: &str = "com\n";
pub(crate) const TAG_ANNOTATION: &str = "org.opencontainers.image.ref.name";

/// Returns a store whose folder does not exist yet, and the scratch folder that it will be in.
pub(crate) fn new_folder_store() -> Result<(TempDir, FolderStore)> {
    let scratch = tempfile::tempdir()?;
    let store = FolderStore::new(scratch.path().join("corpus"));
    Ok((scratch, store))
}

pub(crate) fn tag(text: &str) -> Tag {
    text.parse().unwrap()
}

#[track_caller]
pub(crate) fn kind(result: Result<impl Debug>) -> ErrorKind {
    result.unwrap_err().kind()
}

pub(crate) async fn put_blob(
    writer: &impl StoreWriter,
    package: Package,
    bytes: impl Into<Bytes>,
) -> Result<Blob> {
    let bytes = bytes.into();
    let blob = Blob::of(&bytes);
    writer.put_blob(package, blob, Arc::new(bytes)).await.map(|()| blob)
}

pub(crate) async fn put_manifest(
    writer: &impl StoreWriter,
    package: Package,
    name: &str,
    bytes: impl Into<Bytes>,
) -> Result<Digest> {
    let bytes = bytes.into();
    let digest = Digest::of(&bytes);
    writer.put_manifest(package, &tag(name), bytes).await.map(|()| digest)
}

/// Returns the digest of the manifest that the tag `name` leads to.
pub(crate) async fn tagged(
    store: &impl Store,
    package: Package,
    name: &str,
) -> Result<Option<Digest>> {
    Ok(store.manifest(package, &tag(name).into()).await?.map(|bytes| Digest::of(&bytes)))
}

pub(crate) async fn sorted_tags(store: &impl Store, package: Package) -> Result<Vec<String>> {
    let mut tags = store.tags(package).await?;
    tags.sort();
    Ok(tags)
}

pub(crate) fn blob_path(store: &FolderStore, package: Package, digest: Digest) -> PathBuf {
    store.path().join(format!("{package}/blobs/sha256/{}", digest.sha256()))
}

pub(crate) fn index_path(store: &FolderStore, package: Package) -> PathBuf {
    store.path().join(format!("{package}/index.json"))
}

pub(crate) fn read_index(store: &FolderStore, package: Package) -> Value {
    serde_json::from_slice(&fs::read(index_path(store, package)).unwrap()).unwrap()
}

fn created(n: u32) -> Timestamp {
    format!("2026-10-27T{:02}:{:02}:{:02}Z", n / 3600, n / 60 % 60, n % 60).parse().unwrap()
}

pub(crate) fn root_tag(n: u32) -> String {
    Tag::root(created(n)).to_string()
}

pub(crate) fn segment_tag(n: u32) -> String {
    format!("local.20261026.{n:012x}")
}

pub(crate) fn segment_part(n: u32) -> String {
    format!("part {n:04} ").repeat(10_000)
}

pub(crate) fn psl_tag() -> String {
    Tag::psl(Sha256::of(SUFFIX_LIST.as_bytes())).to_string()
}

/// Returns the sequence number of the live root, or 0.
pub(crate) async fn live_sequence(store: &impl Store) -> Result<u32> {
    let manifest = store.manifest(Package::Root, &Tag::latest().into()).await?;
    let Some(manifest) = manifest else { return Ok(0) };
    Ok(Manifest::parse(&manifest)?.annotation("root_seq").unwrap().parse().unwrap())
}

/// Commits the next root, number `n`, whose one live pack is segment `n`. Returns `n`.
pub(crate) async fn commit(store: &impl WritableStore) -> Result<u32> {
    let writer = store.writer().await?;
    let previous = tagged(store, Package::Root, "latest").await?;
    let n = live_sequence(store).await? + 1;
    let created = created(n);
    let manifest = |kind| Manifest::builder(kind, created);

    let psl = Sha256::of(SUFFIX_LIST.as_bytes());
    if tagged(store, Package::Ref, &psl_tag()).await?.is_none() {
        let layers = [("public_suffix_list.dat", SUFFIX_LIST)];
        put_files(&writer, Package::Ref, &psl_tag(), manifest(Kind::Ref), &layers).await?;
    }
    let part = segment_part(n);
    let layers = [("part.000", &*part), ("idx", "index")];
    let segment =
        put_files(&writer, Package::Obs, &segment_tag(n), manifest(Kind::Segment), &layers).await?;

    let start = "2026-10-26T00:00:00Z";
    let end = "2026-10-27T00:00:00Z";
    let root = json!({
        "format": "domains.root.v1", "root_seq": n, "as_of": end, "created": created,
        "previous": previous, "psl": psl, "psl_live": [psl], "corpus_since": {"names": start},
        "gaps": {}, "through": {"local": end}, "counts": {"names": {"packs": 1, "records": 0}},
        "withdrawn": [],
        "datasets": {"names": [{
            "repo": "pkgforge-dev/domains.pkgforge.dev/obs", "tag": segment_tag(n), "tier": "seg",
            "span": {"start": start, "end": end}, "manifest": segment,
            "pack": {"sha256": Sha256::of(b""), "bytes": part.len() + "index".len()},
            "idx": Blob::of(b"index"), "parts": [Blob::of(part.as_bytes())],
            "count": 0, "key_min": null, "key_max": null, "sources": ["local"], "psl": psl,
        }]},
    });
    let sources =
        json!({"format": "domains.root-sources.v1", "sources": [{"id": "local", "through": end}]});
    let root = root.to_string();
    let sources = sources.to_string();
    let layers = [("root.json", &*root), ("sources.json", &*sources), ("coverage.json", "{}")];
    let manifest = manifest(Kind::Root).annotation("root_seq", n);
    let root = put_files(&writer, Package::Root, &root_tag(n), manifest, &layers).await?;
    writer.move_tag(Package::Root, &Tag::latest(), previous, root).await.map(|()| n)
}

/// Stores `files`, each a title and a text, as the layers of `manifest`, and that under `name`.
async fn put_files(
    writer: &impl StoreWriter,
    package: Package,
    name: &str,
    mut manifest: Builder,
    files: &[(&str, &str)],
) -> Result<Digest> {
    put_blob(writer, package, EMPTY_CONFIG).await?;
    for &(title, text) in files {
        manifest = manifest.layer(title, put_blob(writer, package, text.to_owned()).await?);
    }
    put_manifest(writer, package, name, manifest.build()?.to_bytes()).await
}
