//! Finding the files of a package that nothing will refer to after a removal, and deleting them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use dpk::{Digest, Result, Sha256, Tag};
use serde::Deserialize;

use super::disk::{self, AtPath};
use super::removal::{Removal, Removed};
use crate::layout::{Descriptor, Layout, corrupt};

/// Every manifest that `oras` or this library writes starts with these bytes.
const MANIFEST_START: &[u8] = br#"{"schemaVersion""#;

/// The files that a removal leaves without a use.
pub(super) struct Sweep {
    manifests: Vec<PathBuf>,
    layers: Vec<PathBuf>,
    bytes: u64,
}

impl Sweep {
    pub(super) fn plan(layout: &Layout, removal: &Removal) -> Result<Self> {
        let in_use = files_in_use(layout, removal)?;
        let mut sweep = Self { manifests: Vec::new(), layers: Vec::new(), bytes: 0 };
        for name in disk::list(&layout.blobs_folder())? {
            let hash = name.to_str().and_then(|name| name.parse::<Sha256>().ok());
            if let Some(digest) = hash.map(Digest::from).filter(|digest| !in_use.contains(digest)) {
                sweep.add(layout.blob_path(digest))?;
            }
        }
        for manifest in removal.tags.values().flatten() {
            sweep.bytes = sweep.bytes.saturating_sub(manifest.as_ref().len() as u64);
        }
        Ok(sweep)
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
        // A dry run takes no lock, so another collection may have deleted the file.
        let Some(file) = File::open(&path).if_exists(&path)? else { return Ok(()) };
        self.bytes += file.metadata().at(&path)?.len();
        let mut start = Vec::new();
        file.take(MANIFEST_START.len() as u64).read_to_end(&mut start).at(&path)?;
        if start == MANIFEST_START { &mut self.manifests } else { &mut self.layers }.push(path);
        Ok(())
    }

    pub(super) fn removed(&self) -> Removed {
        Removed { files: (self.manifests.len() + self.layers.len()) as u64, bytes: self.bytes }
    }

    /// The manifests go first, so that wherever this is cut short, one that is found has all its layers.
    pub(super) fn delete(&self) -> Result<()> {
        delete_all(&self.manifests)?;
        delete_all(&self.layers)
    }
}

/// Durably deletes `paths`, which are all in one folder.
pub(super) fn delete_all(paths: &[PathBuf]) -> Result<()> {
    for path in paths {
        fs::remove_file(path).if_exists(path)?;
    }
    paths.first().map_or(Ok(()), |path| disk::sync_name(path))
}

/// The manifests that stay, and all that they refer to. That includes whatever other tools have added.
fn files_in_use(layout: &Layout, removal: &Removal) -> Result<HashSet<Digest>> {
    let stays = |name: &str| name.parse().ok().is_none_or(|tag| !removal.tags.contains_key(&tag));
    let index = layout.index()?;
    let listed = index.manifests.iter().filter(|item| item.tag().is_none_or(stays));
    let mut manifests: Vec<Digest> = listed.filter_map(sha256_of).collect();
    manifests.extend(&removal.kept);
    for name in layout.tags()?.iter().filter(|name| stays(name)) {
        if let Ok(tag) = name.parse::<Tag>() {
            manifests.extend(layout.tag_file(&tag)?);
        }
    }

    let mut in_use = HashSet::new();
    for manifest in removal.tags.values().flatten() {
        in_use.insert(manifest.digest());
        in_use.extend(References::parse(manifest.as_ref(), &layout.index_path())?.blobs());
    }
    let mut visited = HashSet::new();
    while let Some(digest) = manifests.pop() {
        if visited.insert(digest)
            && let Some(bytes) = layout.manifest(digest)?
        {
            let references = References::parse(&bytes, &layout.blob_path(digest))?;
            in_use.extend(references.blobs());
            manifests.extend(references.manifests());
        }
    }
    in_use.extend(visited);
    Ok(in_use)
}

/// What an OCI image manifest or image index may refer to.
#[derive(Deserialize)]
struct References {
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
    manifests: Option<Vec<Descriptor>>,
    subject: Option<Descriptor>,
}

impl References {
    fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        serde_json::from_slice(bytes)
            .map_err(|error| corrupt(path, format_args!("not an OCI manifest: {error}")))
    }

    fn blobs(&self) -> impl Iterator<Item = Digest> {
        self.config.iter().chain(self.layers.iter().flatten()).filter_map(sha256_of)
    }

    fn manifests(&self) -> impl Iterator<Item = Digest> {
        self.subject.iter().chain(self.manifests.iter().flatten()).filter_map(sha256_of)
    }
}

/// A digest of another algorithm names a file in another folder, which is never swept.
fn sha256_of(descriptor: &Descriptor) -> Option<Digest> {
    descriptor.digest.parse().ok()
}
