//! Reading a corpus in a folder: the paths of one package's files, and what they hold.

#![cfg_attr(not(any(unix, windows)), expect(dead_code, reason = "nothing writes a folder there"))]

mod index;
mod reader;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use dpk::{Blob, Bytes, Digest, Error, ErrorKind, PackFault, Result, Tag};

pub(crate) use self::index::{Descriptor, Index};
pub use self::reader::{FileSystem, FolderReader, OpenFile};
use crate::contract::{self, MAX_MANIFEST_BYTES};

/// The size limit of `index.json`, which has room for a quarter of a million tags.
pub(crate) const MAX_INDEX_SIZE: u64 = 64 << 20;

/// The size limit of a tag's file, which has room for a digest and any line ending.
const MAX_TAG_FILE_SIZE: u64 = 128;

/// The OCI image layout of one package. Any part of it may not exist yet.
#[derive(Debug)]
pub(crate) struct Layout {
    files: Arc<dyn FileSystem>,
    folder: PathBuf,
    /// The index as it was last read. A backfill looks up hundreds of tags, and parses it once.
    last_index: Mutex<Option<ParsedIndex>>,
}

#[derive(Debug)]
struct ParsedIndex {
    json: Bytes,
    index: Arc<Index>,
}

impl Layout {
    fn new(files: Arc<dyn FileSystem>, folder: PathBuf) -> Self {
        Self { files, folder, last_index: Mutex::default() }
    }

    pub(crate) fn marker_path(&self) -> PathBuf {
        self.folder.join("oci-layout")
    }

    pub(crate) fn index_path(&self) -> PathBuf {
        self.folder.join("index.json")
    }

    pub(crate) fn blobs_folder(&self) -> PathBuf {
        self.folder.join("blobs").join("sha256")
    }

    pub(crate) fn blob_path(&self, digest: Digest) -> PathBuf {
        self.blobs_folder().join(digest.sha256().to_string())
    }

    pub(crate) fn tags_folder(&self) -> PathBuf {
        self.folder.join("tags")
    }

    /// The grammar of a [`Tag`] keeps this path inside the folder.
    pub(crate) fn tag_path(&self, tag: &Tag) -> PathBuf {
        self.tags_folder().join(tag.as_str())
    }

    /// Names this package's folder in `error`.
    pub(crate) fn error_in_package(&self, error: Error) -> Error {
        error.context(self.folder.display())
    }

    pub(crate) fn index(&self) -> Result<Arc<Index>> {
        let path = self.index_path();
        let Some(json) = self.read_file(&path, MAX_INDEX_SIZE)? else { return Ok(Arc::default()) };
        let mut last_index = self.last_index.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(parsed) = &*last_index
            && parsed.json == json
        {
            return Ok(parsed.index.clone());
        }
        let index: Index = serde_json::from_slice(&json)
            .map_err(|error| corrupt(&path, format_args!("not an OCI image index: {error}")))?;
        let index = Arc::new(index);
        *last_index = Some(ParsedIndex { json, index: index.clone() });
        Ok(index)
    }

    /// Reads the digest in the file of a write-once tag.
    pub(crate) fn tag_file(&self, tag: &Tag) -> Result<Option<Digest>> {
        let path = self.tag_path(tag);
        let Some(bytes) = self.read_file(&path, MAX_TAG_FILE_SIZE)? else { return Ok(None) };
        parse_digest(String::from_utf8_lossy(&bytes).trim_end(), &path).map(Some)
    }

    /// Returns the digest that `tag` holds. The index is asked first, because that is where tags
    /// move.
    pub(crate) fn resolve(&self, tag: &Tag) -> Result<Option<Digest>> {
        match self.index()?.get(tag) {
            Some(descriptor) => parse_digest(&descriptor.digest, &self.index_path()).map(Some),
            None => self.tag_file(tag),
        }
    }

    pub(crate) fn tags(&self) -> Result<Vec<String>> {
        let index = self.index()?;
        let in_index = index.manifests.iter().filter_map(Descriptor::tag).map(str::to_owned);
        let file_names = self.files.list(&self.tags_folder())?;
        let in_files = file_names.into_iter().filter(|name| !name.starts_with('.'));
        let tags: BTreeSet<_> = in_index.chain(in_files).collect();
        Ok(tags.into_iter().collect())
    }

    pub(crate) fn manifest(&self, digest: Digest) -> Result<Option<Bytes>> {
        let path = self.blob_path(digest);
        let Some(bytes) = self.read_file(&path, MAX_MANIFEST_BYTES)? else { return Ok(None) };
        match Digest::of(&bytes) {
            found if found == digest => Ok(Some(bytes)),
            found => Err(corrupt(&path, format_args!("the manifest's bytes hash to {found}"))),
        }
    }

    pub(crate) fn tagged_manifest(&self, tag: &Tag) -> Result<Option<Bytes>> {
        let mut held = self.resolve(tag)?;
        while let Some(digest) = held {
            if let Some(manifest) = self.manifest(digest)? {
                return Ok(Some(manifest));
            }
            // Garbage collection may have changed the tag and deleted its manifest in between.
            held = self.resolve(tag)?;
            if held == Some(digest) {
                // Returning `None` here would make a damaged store look like one that lacks the tag.
                let cause = format_args!("tag {tag} has lost this manifest");
                return Err(corrupt(&self.blob_path(digest), cause));
            }
        }
        Ok(None)
    }

    pub(crate) fn read(&self, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        let path = self.blob_path(blob.digest());
        let at_path = |error: Error| error.context(path.display());
        let Some(file) = self.files.open(&path)? else {
            return Err(at_path(Error::new(ErrorKind::NotFound, "the blob is missing")));
        };
        contract::check_blob_size(blob, file.size).map_err(at_path)?;
        if range.start > range.end || range.end > file.size {
            let cause = format_args!("bytes {range:?} wanted, but it has {}", file.size);
            return Err(at_path(Error::new(PackFault::ShortRead, cause)));
        }
        file.content.read_range(range).map_err(at_path)
    }

    /// Returns whether the package has every byte of `blob`. A file that cannot be read counts as
    /// absent.
    pub(crate) fn has(&self, blob: Blob) -> bool {
        let Ok(Some(file)) = self.files.open(&self.blob_path(blob.digest())) else { return false };
        contract::copy_blob(blob, &*file.content, |_| Ok(())).is_ok()
    }

    /// Reads a whole file of at most `limit` bytes, or returns `None` if there is no such file.
    fn read_file(&self, path: &Path, limit: u64) -> Result<Option<Bytes>> {
        let Some(file) = self.files.open(path)? else { return Ok(None) };
        if file.size > limit {
            return Err(too_large(path, limit));
        }
        let bytes = file.content.read_range(0..file.size);
        bytes.map(Some).map_err(|error| error.context(path.display()))
    }
}

/// Makes the error for a file that holds something it should not.
pub(crate) fn corrupt(path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Corrupt, cause).context(path.display())
}

/// Makes the error for a file that is, or would be, larger than its readers accept.
pub(crate) fn too_large(path: &Path, limit: u64) -> Error {
    Error::new(ErrorKind::Limit, format_args!("over the limit of {limit} bytes"))
        .context(path.display())
}

fn parse_digest(text: &str, path: &Path) -> Result<Digest> {
    text.parse().map_err(|error| corrupt(path, error))
}
