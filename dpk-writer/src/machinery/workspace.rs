//! Holding bytes in memory up to a cap, and in a temporary file beyond that.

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

/// A chunk can be no larger, since its rows are found by offsets of 32 bits.
const MAX_CHUNK_BYTES: usize = 2 << 30;
/// A merge holds a buffer of this size for each of its runs.
const RUN_BUFFER_BYTES: usize = 64 << 10;
/// A spool puts its bytes aside in pieces of this size.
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

/// What the clones of a workspace have in common.
#[derive(Debug, Default)]
struct Shared {
    /// How many bytes are held in memory.
    held: AtomicUsize,
    /// The file for bytes that do not fit in memory. It has no name, so a killed process leaves nothing behind.
    overflow: Mutex<Option<File>>,
}

/// Bytes that [`Workspace::hold`] keeps for later, in memory or in the temporary file.
#[derive(Debug)]
pub(crate) struct HeldBytes {
    location: Location,
    shared: Arc<Shared>,
}

#[derive(Debug)]
enum Location {
    Memory(Bytes),
    File { offset: u64, len: usize },
}

impl Workspace {
    /// The least memory that is worked with. A lower cap counts as this one.
    pub const MIN_MEMORY: usize = 1 << 20;

    /// A workspace with 1 GiB of memory, a thread for each core, and the system's temporary folder.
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
        WorkspaceSpool::new(self.clone())
    }

    /// A workspace with the same settings, but an allowance and a temporary file of its own. That file is
    /// deleted when the new workspace and the bytes that it holds are dropped.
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
    fn max_held_bytes(&self) -> usize {
        self.memory / 8 * 3
    }

    /// Whether `len` more bytes would be held in memory.
    pub(crate) fn has_room_for(&self, len: usize) -> bool {
        self.shared.held.load(Ordering::Relaxed) + len <= self.max_held_bytes()
    }

    /// Creates a nameless file in the temporary folder, for the caller alone.
    pub(crate) fn temp_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.temp_dir)
    }

    /// Says in `error` that it is about a temporary file, and in which folder.
    pub(crate) fn blame(&self, error: io::Error) -> Error {
        Error::from(error).context(format_args!("a temporary file in {}", self.temp_dir.display()))
    }

    /// Puts `bytes` aside: in memory while that lasts, then in the file.
    pub(crate) fn hold(&self, bytes: Bytes) -> Result<HeldBytes> {
        let location = if self.reserve(bytes.len()) {
            Location::Memory(bytes)
        } else {
            self.append_to_overflow(&bytes).map_err(|error| self.blame(error))?
        };
        Ok(HeldBytes { location, shared: self.shared.clone() })
    }

    /// Takes `len` bytes from the allowance for held bytes, and returns whether it had that many left.
    fn reserve(&self, len: usize) -> bool {
        let add =
            |held: usize| held.checked_add(len).filter(|&total| total <= self.max_held_bytes());
        self.shared.held.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok()
    }

    fn append_to_overflow(&self, bytes: &[u8]) -> io::Result<Location> {
        let mut overflow = self.shared.overflow.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &mut *overflow {
            Some(file) => file,
            None => overflow.insert(self.temp_file()?),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)?;
        Ok(Location::File { offset, len: bytes.len() })
    }
}

impl Shared {
    fn read_overflow(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut overflow = self.overflow.lock().unwrap_or_else(PoisonError::into_inner);
        let file = overflow.as_mut().ok_or(io::ErrorKind::NotFound)?;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

impl Default for Workspace {
    fn default() -> Self {
        Self::new()
    }
}

impl HeldBytes {
    pub(crate) fn len(&self) -> usize {
        match &self.location {
            Location::Memory(bytes) => bytes.len(),
            Location::File { len, .. } => *len,
        }
    }

    pub(crate) fn read(&self, range: Range<usize>) -> Result<Bytes> {
        let offset = match &self.location {
            Location::Memory(bytes) => return Ok(bytes.slice(range)),
            Location::File { offset, .. } => offset + range.start as u64,
        };
        let mut bytes = vec![0; range.len()];
        self.shared
            .read_overflow(offset, &mut bytes)
            .map_err(|error| Error::from(error).context("the temporary file"))?;
        Ok(bytes.into())
    }
}

impl Drop for HeldBytes {
    fn drop(&mut self) {
        if let Location::Memory(bytes) = &self.location {
            self.shared.held.fetch_sub(bytes.len(), Ordering::Relaxed);
        }
    }
}

/// A spool whose bytes a workspace holds in pieces, all of one size but the last.
#[derive(Debug)]
pub(crate) struct WorkspaceSpool {
    workspace: Workspace,
    full: Vec<HeldBytes>,
    open: Vec<u8>,
}

impl WorkspaceSpool {
    pub(crate) fn new(workspace: Workspace) -> Self {
        Self { workspace, full: Vec::new(), open: Vec::new() }
    }

    fn close_piece(&mut self) -> Result<()> {
        let piece = core::mem::take(&mut self.open).into_boxed_slice();
        self.full.push(self.workspace.hold(piece.into())?);
        Ok(())
    }
}

impl Spool for WorkspaceSpool {
    fn append(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let room = SPOOL_PIECE_BYTES - self.open.len();
            self.open.reserve_exact(room);
            let (fitting, rest) = bytes.split_at(room.min(bytes.len()));
            self.open.extend_from_slice(fitting);
            if fitting.len() == room {
                self.close_piece()?;
            }
            bytes = rest;
        }
        Ok(())
    }

    fn seal(&mut self, _: Blob) -> Result<Arc<dyn Content>> {
        self.close_piece()?;
        Ok(Arc::new(SpooledBlob { pieces: core::mem::take(&mut self.full) }))
    }
}

/// The pieces of a finished blob.
#[derive(Debug)]
struct SpooledBlob {
    pieces: Vec<HeldBytes>,
}

impl Content for SpooledBlob {
    fn read_range(&self, range: Range<u64>) -> Result<Bytes> {
        const PIECE_BYTES: u64 = SPOOL_PIECE_BYTES as u64;
        let mut slices = Vec::new();
        let mut position = range.start;
        while position < range.end {
            let offset = position % PIECE_BYTES;
            let len = (range.end - position).min(PIECE_BYTES - offset);
            let within_piece = offset as usize..(offset + len) as usize;
            let piece = self.pieces.get((position / PIECE_BYTES) as usize);
            let Some(piece) = piece.filter(|piece| within_piece.end <= piece.len()) else {
                let cause = format_args!("it ends before byte {}", range.end);
                return Err(Error::new(PackFault::ShortRead, cause));
            };
            slices.push(piece.read(within_piece)?);
            position += len;
        }
        // A range within one piece is not copied.
        Ok(if slices.len() == 1 { slices.remove(0) } else { slices.concat().into() })
    }
}
