//! Exports a corpus's segments to a folder.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use dpk::root::Entry;
use dpk::source::SourceId;
use dpk::store::{Package, Store};
use dpk::{Blob, Error, ErrorKind, Hasher, Result, Timestamp};
use dpk_directory::SecretKey;
use dpk_writer::live::offers;
use dpk_writer::reader::blocking::{Corpus, wait};

use super::index::{self, Index};
use super::path_of;

const PIECE_BYTES: u64 = 4 << 20;
/// Each root has this many sequence numbers, for exports of it that differ.
const SEQUENCES_PER_ROOT: u64 = 1000;

/// Writes a corpus's segments to a folder that any web server can serve, under a signed index. See
/// the [module](super) for an example.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Export {
    sources: Vec<SourceId>,
    since: Option<Timestamp>,
}

/// What an [`Export`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// The sequence number of the index, which rises whenever the index changes.
    pub sequence: u64,
    /// The number of segments that the index lists.
    pub segments: usize,
    /// The size of the blobs that had to be added to the folder.
    pub bytes_written: u64,
}

impl Export {
    /// Creates an export of every segment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Exports only the segments of these sources.
    pub fn sources(self, sources: impl IntoIterator<Item = SourceId>) -> Self {
        Self { sources: sources.into_iter().collect(), ..self }
    }

    /// Exports only the segments that end after `time`.
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Adds the blobs that `folder` lacks, and then replaces its index. The folder can be served
    /// the whole time, and nothing is deleted from it.
    ///
    /// # Errors
    ///
    /// - [`NotFound`](ErrorKind::NotFound): the corpus has no such source or segment.
    /// - [`InvalidInput`](ErrorKind::InvalidInput): the folder has an index that `key` did not
    ///   sign.
    /// - [`InvalidArgument`](ErrorKind::InvalidArgument): `key` was read from within the folder.
    /// - Any error of [`offers`], or from writing to the folder.
    pub fn write(&self, store: impl Store, key: &SecretKey, folder: &Path) -> Result<Exported> {
        if key.is_kept_in(folder) {
            let cause = "the secret key is inside the folder that is to be served";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let corpus = Corpus::open(&store)?;
        for id in &self.sources {
            if corpus.snapshot().registry().get(id.as_str()).is_none() {
                let cause = format_args!("the corpus has no source {id}");
                return Err(Error::new(ErrorKind::NotFound, cause));
            }
        }
        let offered = offers(&store, corpus.snapshot(), |entry| self.includes(entry))?;
        if offered.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "the corpus has no such segment"));
        }
        let index_path = folder.join(index::NAME);
        let old_index =
            read_index(&index_path, key).map_err(|error| error.context(index_path.display()))?;

        fs::create_dir_all(folder.join("blobs"))
            .map_err(|error| Error::from(error).context(folder.display()))?;
        let mut segments = Vec::new();
        let mut bytes_written = 0;
        for (offer, manifest) in offered {
            for layer in manifest.layers() {
                let blob = layer.blob();
                bytes_written += add_blob(folder, blob, |file| copy_blob(&store, blob, file))?;
            }
            bytes_written +=
                add_blob(folder, offer.manifest, |file| Ok(file.write_all(manifest.as_ref())?))?;
            segments.push(offer);
        }

        let next_sequence = match old_index {
            None => 0,
            Some(old) if old.segments == segments => old.sequence,
            Some(old) => old.sequence.saturating_add(1),
        };
        // Tying the sequence to the root's number makes it rise again with the next root, even if
        // the folder has been lost.
        let least_sequence = corpus.snapshot().root().seq().saturating_mul(SEQUENCES_PER_ROOT);
        let index = Index::new(next_sequence.max(least_sequence), segments);
        write_atomically(&index_path, |file| Ok(file.write_all(&index.sign(key)?)?))?;
        Ok(Exported { sequence: index.sequence, segments: index.segments.len(), bytes_written })
    }

    fn includes(&self, entry: &Entry) -> bool {
        let is_recent = self.since.is_none_or(|since| entry.span().end() > since);
        let has_wanted_source =
            self.sources.is_empty() || entry.sources().iter().any(|id| self.sources.contains(id));
        is_recent && has_wanted_source
    }
}

/// Reads and verifies the folder's index, if it has one.
fn read_index(path: &Path, key: &SecretKey) -> Result<Option<Index>> {
    let file = match File::open(path) {
        Ok(file) => file,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error.into()),
    };
    let mut bytes = Vec::new();
    file.take(index::MAX_BYTES).read_to_end(&mut bytes)?;
    Index::verify(&bytes, &key.public()).map(Some)
}

/// Calls `write` to add `blob` to the folder, unless it is there already. Returns the number of
/// bytes added.
fn add_blob(folder: &Path, blob: Blob, write: impl FnOnce(&mut File) -> Result<()>) -> Result<u64> {
    let path = folder.join(path_of(blob));
    let is_present = path.metadata().is_ok_and(|metadata| metadata.len() == blob.size());
    if is_present {
        return Ok(0);
    }
    write_atomically(&path, write)?;
    Ok(blob.size())
}

/// Copies `blob` piece by piece, and checks it against its digest.
fn copy_blob(store: &impl Store, blob: Blob, file: &mut File) -> Result<()> {
    let mut hasher = Hasher::default();
    for start in (0..blob.size()).step_by(PIECE_BYTES as usize) {
        let end = blob.size().min(start + PIECE_BYTES);
        let piece = wait(store.read(Package::Obs, blob, start..end))?;
        hasher.update(&piece);
        file.write_all(&piece)?;
    }
    blob.check(hasher.finish())
}

fn write_atomically(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let write_and_commit = || -> Result<()> {
        let mut file = AtomicWriteFile::open(path)?;
        write(file.as_file_mut())?;
        Ok(file.commit()?)
    };
    write_and_commit().map_err(|error| error.context(path.display()))
}
