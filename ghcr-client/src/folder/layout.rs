//! Where one package keeps things, and how they are read.

use std::collections::BTreeSet;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use dpk::store::Content;
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Result, Tag};

use super::disk::{self, At, corrupt};
use super::index::{Descriptor, Index};
use crate::contract::{self, MAX_MANIFEST_BYTES};

/// Room for a quarter of a million tags.
pub(super) const MAX_INDEX_SIZE: u64 = 64 << 20;

/// Room for a digest and any line ending.
const MAX_TAG_FILE_SIZE: u64 = 128;

/// The OCI image layout of one package. Any part of it may not exist yet.
#[derive(Debug)]
pub(super) struct Layout {
    folder: PathBuf,
    /// The last `index.json` and what it parsed to. A backfill looks up hundreds of tags in it.
    parsed: Mutex<Option<(Vec<u8>, Arc<Index>)>>,
}

impl Layout {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, parsed: Mutex::default() }
    }

    pub(super) fn marker_path(&self) -> PathBuf {
        self.folder.join("oci-layout")
    }

    pub(super) fn index_path(&self) -> PathBuf {
        self.folder.join("index.json")
    }

    pub(super) fn blobs_folder(&self) -> PathBuf {
        self.folder.join("blobs").join("sha256")
    }

    pub(super) fn blob_path(&self, digest: Digest) -> PathBuf {
        self.blobs_folder().join(digest.sha256().to_string())
    }

    pub(super) fn tags_folder(&self) -> PathBuf {
        self.folder.join("tags")
    }

    /// The grammar of a [`Tag`] keeps this inside the folder.
    pub(super) fn tag_path(&self, tag: &Tag) -> PathBuf {
        self.tags_folder().join(tag.as_str())
    }

    /// Names this package's folder as the place of `error`.
    pub(super) fn blame(&self, error: Error) -> Error {
        error.context(self.folder.display())
    }

    pub(super) fn index(&self) -> Result<Arc<Index>> {
        let path = self.index_path();
        let Some(json) = disk::read(&path, MAX_INDEX_SIZE)? else { return Ok(Arc::default()) };
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, index)) = parsed.as_ref().filter(|(known, _)| *known == json) {
            return Ok(index.clone());
        }
        let index = serde_json::from_slice(&json)
            .map_err(|error| corrupt(&path, format_args!("not an OCI image index: {error}")))?;
        Ok(parsed.insert((json, Arc::new(index))).1.clone())
    }

    /// What the file of a write-once tag holds.
    pub(super) fn tag_file(&self, tag: &Tag) -> Result<Option<Digest>> {
        let path = self.tag_path(tag);
        let bytes = disk::read(&path, MAX_TAG_FILE_SIZE)?;
        bytes
            .map(|bytes| parse_digest(String::from_utf8_lossy(&bytes).trim_end(), &path))
            .transpose()
    }

    /// What `tag` holds. The index comes first, because that is where tags move.
    pub(super) fn resolve(&self, tag: &Tag) -> Result<Option<Digest>> {
        match self.index()?.get(tag) {
            Some(descriptor) => parse_digest(&descriptor.digest, &self.index_path()).map(Some),
            None => self.tag_file(tag),
        }
    }

    pub(super) fn tags(&self) -> Result<Vec<String>> {
        let index = self.index()?;
        let listed = index.manifests.iter().filter_map(Descriptor::tag).map(str::to_owned);
        let filed =
            disk::list(&self.tags_folder())?.into_iter().flat_map(|name| name.into_string());
        Ok(listed.chain(filed).collect::<BTreeSet<_>>().into_iter().collect())
    }

    pub(super) fn manifest(&self, digest: Digest) -> Result<Option<Bytes>> {
        let path = self.blob_path(digest);
        let Some(bytes) = disk::read(&path, MAX_MANIFEST_BYTES)? else { return Ok(None) };
        match Digest::of(&bytes) {
            found if found == digest => Ok(Some(bytes.into())),
            found => Err(corrupt(&path, format_args!("the manifest's bytes hash to {found}"))),
        }
    }

    pub(super) fn tagged_manifest(&self, tag: &Tag) -> Result<Option<Bytes>> {
        let Some(digest) = self.resolve(tag)? else { return Ok(None) };
        // `None` would pass a damaged store off as one without the tag.
        let lost =
            || corrupt(&self.blob_path(digest), format_args!("tag {tag} has lost this manifest"));
        self.manifest(digest)?.ok_or_else(lost).map(Some)
    }

    pub(super) fn read(&self, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        let path = self.blob_path(blob.digest());
        let file = File::open(&path).if_exists(&path)?;
        file.ok_or_else(|| Error::new(ErrorKind::NotFound, "the blob is missing"))
            .and_then(|file| {
                contract::check_blob_size(blob, file.metadata()?.len())?;
                file.read_range(range)
            })
            .map_err(|error| error.context(path.display()))
    }

    /// Whether the package has every byte of `blob`. An unreadable file is as good as none.
    pub(super) fn has(&self, blob: Blob) -> bool {
        File::open(self.blob_path(blob.digest()))
            .is_ok_and(|file| contract::copy_blob(blob, &file, |_| Ok(())).is_ok())
    }
}

fn parse_digest(text: &str, path: &Path) -> Result<Digest> {
    text.parse().map_err(|error| corrupt(path, error))
}
