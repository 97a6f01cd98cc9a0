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
/// Room for exports of one root that differ.
const SEQUENCES_A_ROOT: u64 = 1000;

/// Writes a corpus's segments to a folder that any web server can serve, under a signed index. See the
/// [module](super) for an example.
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
    /// The number of the index, which rises whenever that changes.
    pub sequence: u64,
    /// The segments that it lists.
    pub segments: usize,
    /// The bytes that the folder lacked.
    pub bytes_written: u64,
}

impl Export {
    /// One of every segment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of these sources.
    pub fn sources(self, sources: impl IntoIterator<Item = SourceId>) -> Self {
        Self { sources: sources.into_iter().collect(), ..self }
    }

    /// Only those that end after `time`.
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Adds the blobs that `folder` lacks, and then replaces its index, so that it can be served meanwhile.
    /// Nothing is deleted.
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) if there is no such segment, [`InvalidInput`](ErrorKind::InvalidInput) if
    /// the folder has an index that `key` did not sign, [`InvalidArgument`](ErrorKind::InvalidArgument) if `key`
    /// was read from within it, as [`offers`], and the folder's.
    pub fn write(&self, store: impl Store, key: &SecretKey, folder: &Path) -> Result<Exported> {
        if key.is_kept_in(folder) {
            let cause = "the secret key is inside the folder that is to be served";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let corpus = Corpus::open(&store)?;
        if let Some(id) =
            self.sources.iter().find(|id| corpus.snapshot().registry().get(id.as_str()).is_none())
        {
            return Err(Error::new(
                ErrorKind::NotFound,
                format_args!("the corpus has no source {id}"),
            ));
        }
        let is_wanted = |entry: &Entry| {
            Some(entry.span().end()) > self.since
                && (self.sources.is_empty()
                    || entry.sources().iter().any(|id| self.sources.contains(id)))
        };
        let (segments, manifests): (Vec<_>, Vec<_>) =
            offers(&store, corpus.snapshot(), is_wanted)?.into_iter().unzip();
        if segments.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "the corpus has no such segment"));
        }
        let index_path = folder.join(index::NAME);
        let old =
            read_index(&index_path, key).map_err(|error| error.context(index_path.display()))?;

        fs::create_dir_all(folder.join("blobs"))
            .map_err(|error| Error::from(error).context(folder.display()))?;
        let lacks = |blob: Blob| {
            Some(folder.join(path_of(blob)))
                .filter(|path| !path.metadata().is_ok_and(|it| it.len() == blob.size()))
        };
        let mut bytes_written = 0;
        for (offer, manifest) in segments.iter().zip(&manifests) {
            for blob in manifest.layers().iter().map(|layer| layer.blob()) {
                bytes_written += lacks(blob)
                    .map_or(Ok(0), |path| replace(&path, |file| copy(&store, blob, file)))?;
            }
            bytes_written += lacks(offer.manifest).map_or(Ok(0), |path| {
                replace(&path, |file| Ok(file.write_all(manifest.as_ref())?))
            })?;
        }

        // The root's number makes it rise again with the next root, even if the folder is lost.
        let sequence =
            old.map_or(0, |old| old.sequence.saturating_add((old.segments != segments).into()));
        let index = Index::new(
            sequence.max(corpus.snapshot().root().seq().saturating_mul(SEQUENCES_A_ROOT)),
            segments,
        );
        replace(&index_path, |file| Ok(file.write_all(&index.sign(key)?)?))?;
        Ok(Exported { sequence: index.sequence, segments: index.segments.len(), bytes_written })
    }
}

fn read_index(path: &Path, key: &SecretKey) -> Result<Option<Index>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(index::MAX_BYTES).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Index::verify(&bytes[..read?], &key.public()).map(Some),
    }
}

fn copy(store: &impl Store, blob: Blob, file: &mut File) -> Result<()> {
    let mut hasher = Hasher::default();
    for start in (0..blob.size()).step_by(PIECE_BYTES as usize) {
        let piece =
            wait(store.read(Package::Obs, blob, start..blob.size().min(start + PIECE_BYTES)))?;
        hasher.update(&piece);
        file.write_all(&piece)?;
    }
    blob.check(hasher.finish())
}

/// Gives its size.
fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<u64> {
    let replace = || {
        let mut file = AtomicWriteFile::open(path)?;
        write(file.as_file_mut())?;
        file.commit()?;
        Ok(path.metadata()?.len())
    };
    replace().map_err(|error: Error| error.context(path.display()))
}
