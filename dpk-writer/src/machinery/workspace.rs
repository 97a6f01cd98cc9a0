//! Memory up to a cap, and a temporary file for what does not fit.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::num::NonZeroUsize;
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use dpk::store::Content;
use dpk::{Blob, Bytes, Error, PackFault, Result};

use crate::Spool;

/// Rows in a chunk are found by offsets of 32 bits.
const MAX_CHUNK_BYTES: usize = 2 << 30;
/// What a merge holds for each of its runs.
const RUN_BUFFER_BYTES: usize = 64 << 10;
const SPOOL_PIECE_BYTES: usize = 1 << 20;

/// The memory, threads and temporary folder that sorts and ingests may use.
///
/// What is written never depends on any of them. Clones share one allowance of memory.
///
/// ```
/// let workspace = dpk_writer::Workspace::new().memory(512 << 20).temp_dir("/var/tmp");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Workspace {
    memory: usize,
    threads: NonZeroUsize,
    temp_dir: PathBuf,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    held: AtomicUsize,
    /// It has no name, so a killed process leaves nothing behind.
    overflow: Mutex<Option<File>>,
}

/// Bytes put aside by [`Workspace::stash`].
#[derive(Debug)]
pub(crate) struct Stash {
    place: Place,
    shared: Arc<Shared>,
}

#[derive(Debug)]
enum Place {
    Memory(Bytes),
    File { offset: u64, len: usize },
}

impl Workspace {
    /// The least memory that is worked with. A lower cap counts as this one.
    pub const MIN_MEMORY: usize = 1 << 20;

    /// 1 GiB of memory, a thread for each core, and the system's temporary folder.
    pub fn new() -> Self {
        Self {
            memory: 1 << 30,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            temp_dir: std::env::temp_dir(),
            shared: Arc::default(),
        }
    }

    /// Caps the memory that holds names. Buffers for reading, compressing and verifying come on top:
    /// about 30 MiB, and 2 MiB a thread.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes.max(Self::MIN_MEMORY), ..self }
    }

    /// Sorts, compresses and verifies on this many threads.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// Puts what does not fit in memory into a nameless file in `folder`.
    pub fn temp_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { temp_dir: folder.into(), ..self }
    }

    /// A [`Spool`] that keeps within this workspace.
    pub fn spool(&self) -> impl Spool + use<> {
        Pieces::new(self.clone())
    }

    /// The same settings with a temporary file of its own, which is gone when it is.
    pub(crate) fn fresh(&self) -> Self {
        Self { shared: Arc::default(), ..self.clone() }
    }

    pub(crate) fn thread_count(&self) -> NonZeroUsize {
        self.threads
    }

    /// A sorter's chunk gets a quarter of the memory, and an ingest fills two at most.
    pub(crate) fn chunk_bytes(&self) -> usize {
        (self.memory / 4).min(MAX_CHUNK_BYTES)
    }

    /// A merge sorts nothing, so its slices of about 32 MiB get the chunks' half.
    pub(crate) fn max_slices(&self) -> usize {
        (self.memory / 2 / (32 << 20)).max(1)
    }

    /// The buffers of a merge get an eighth.
    pub(crate) fn max_runs(&self) -> usize {
        (self.memory / 8 / RUN_BUFFER_BYTES).max(2)
    }

    /// What is put aside gets the other three eighths.
    fn stash_bytes(&self) -> usize {
        self.memory / 8 * 3
    }

    /// Whether `len` more bytes would be stashed in memory.
    pub(crate) fn has_room_for(&self, len: usize) -> bool {
        self.shared.held.load(Ordering::Relaxed) + len <= self.stash_bytes()
    }

    /// A nameless file of its own.
    pub(crate) fn temp_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.temp_dir)
    }

    pub(crate) fn blame(&self, error: io::Error) -> Error {
        Error::from(error).context(format_args!("a temporary file in {}", self.temp_dir.display()))
    }

    /// Puts `bytes` aside: in memory while that lasts, then in the file.
    pub(crate) fn stash(&self, bytes: Bytes) -> Result<Stash> {
        let fits =
            |held: usize| held.checked_add(bytes.len()).filter(|&all| all <= self.stash_bytes());
        let place = match self.shared.held.fetch_update(Ordering::Relaxed, Ordering::Relaxed, fits)
        {
            Ok(_) => Place::Memory(bytes),
            Err(_) => self.overflow(&bytes).map_err(|error| self.blame(error))?,
        };
        Ok(Stash { place, shared: self.shared.clone() })
    }

    fn overflow(&self, bytes: &[u8]) -> io::Result<Place> {
        let mut file = self.shared.overflow.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(self.temp_file()?),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)?;
        Ok(Place::File { offset, len: bytes.len() })
    }
}

impl Default for Workspace {
    fn default() -> Self {
        Self::new()
    }
}

impl Stash {
    pub(crate) fn len(&self) -> usize {
        match &self.place {
            Place::Memory(bytes) => bytes.len(),
            Place::File { len, .. } => *len,
        }
    }

    pub(crate) fn read(&self, range: Range<usize>) -> Result<Bytes> {
        let offset = match &self.place {
            Place::Memory(bytes) => return Ok(bytes.slice(range)),
            Place::File { offset, .. } => offset + range.start as u64,
        };
        let mut bytes = vec![0; range.len()];
        let mut file = self.shared.overflow.lock().unwrap_or_else(PoisonError::into_inner);
        let mut read = || {
            let file = file.as_mut().ok_or(io::ErrorKind::NotFound)?;
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut bytes)
        };
        read().map_err(|error| Error::from(error).context("the temporary file"))?;
        Ok(bytes.into())
    }
}

impl Drop for Stash {
    fn drop(&mut self) {
        if let Place::Memory(bytes) = &self.place {
            self.shared.held.fetch_sub(bytes.len(), Ordering::Relaxed);
        }
    }
}

/// A spool of stashes, all of one size but the last.
#[derive(Debug)]
pub(crate) struct Pieces {
    workspace: Workspace,
    full: Vec<Stash>,
    open: Vec<u8>,
}

impl Pieces {
    pub(crate) fn new(workspace: Workspace) -> Self {
        Self { workspace, full: Vec::new(), open: Vec::new() }
    }

    fn close_piece(&mut self) -> Result<()> {
        let piece = core::mem::take(&mut self.open).into_boxed_slice();
        self.full.push(self.workspace.stash(piece.into())?);
        Ok(())
    }
}

impl Spool for Pieces {
    fn append(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let room = SPOOL_PIECE_BYTES - self.open.len();
            self.open.reserve_exact(room);
            let (now, later) = bytes.split_at(room.min(bytes.len()));
            self.open.extend_from_slice(now);
            if now.len() == room {
                self.close_piece()?;
            }
            bytes = later;
        }
        Ok(())
    }

    fn seal(&mut self, _: Blob) -> Result<Arc<dyn Content>> {
        self.close_piece()?;
        Ok(Arc::new(Sealed(core::mem::take(&mut self.full))))
    }
}

#[derive(Debug)]
struct Sealed(Vec<Stash>);

impl Content for Sealed {
    fn read_range(&self, Range { mut start, end }: Range<u64>) -> Result<Bytes> {
        const PIECE: u64 = SPOOL_PIECE_BYTES as u64;
        let mut pieces = Vec::new();
        while start < end {
            let from = (start % PIECE) as usize;
            let len = (end - start).min(PIECE - start % PIECE);
            let within = from..from + len as usize;
            let piece =
                self.0.get((start / PIECE) as usize).filter(|piece| within.end <= piece.len());
            let cut =
                || Error::new(PackFault::ShortRead, format_args!("it ends before byte {end}"));
            pieces.push(piece.ok_or_else(cut)?.read(within)?);
            start += len;
        }
        Ok(if pieces.len() == 1 { pieces.remove(0) } else { pieces.concat().into() })
    }
}
