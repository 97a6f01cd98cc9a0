//! A cache of ranges and manifests in a folder.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dpk::{Bytes, Sha256};

use super::{ByteCache, CacheKey};
use crate::counter::Counter;

/// The subfolder that holds the entries. Nothing else is ever deleted, so a cache that is put among
/// other files harms none of them.
const ENTRIES_FOLDER: &str = "ranges-v1";
/// The file that holds the cache's size, as far as it has been counted.
const SIZE_FILE: &str = "ranges-v1.size";
const CHECKSUM_LEN: usize = 4;
const DISK_BLOCK: u64 = 4 << 10;
/// An entry is kept only if this many of its size would fit, so that it cannot push out all the
/// rest.
const MIN_ENTRIES: u64 = 8;

/// A [`ByteCache`] in a folder, which any number of processes may share and anyone may delete.
///
/// Each entry has a checksum, and one that fails it is fetched again. When the folder is full, the
/// entries used longest ago make room. A folder that cannot be written keeps nothing. The futures do
/// their file I/O on the thread that polls them.
///
/// ```
/// let cache = ghcr_client::DiskCache::new("/var/cache/dpk").capacity(4 << 30);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct DiskCache {
    folder: PathBuf,
    capacity: u64,
}

impl DiskCache {
    /// Makes a cache of 1 GiB in `folder`, which is created when there is something to keep.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), capacity: 1 << 30 }
    }

    /// Sets the most bytes of disk to use.
    pub fn capacity(self, capacity: u64) -> Self {
        Self { capacity, ..self }
    }

    fn path(&self, key: impl ToString) -> PathBuf {
        self.folder.join(ENTRIES_FOLDER).join(key.to_string())
    }

    fn read(&self, key: &CacheKey) -> io::Result<Option<Bytes>> {
        let file = open_entry(&self.path(key))?;
        let len = file.metadata()?.len();
        let max_len = match &key.range {
            Some(range) => range.end.saturating_sub(range.start),
            None => crate::contract::MAX_MANIFEST_BYTES,
        };
        if len.saturating_sub(CHECKSUM_LEN as u64) > max_len {
            return Ok(None);
        }
        let mut entry = Vec::with_capacity(len as usize);
        (&file).take(len).read_to_end(&mut entry)?;
        // Eviction goes by this time. A failure is ignored, so that a read-only cache still
        // answers.
        file.set_modified(SystemTime::now()).ok();
        let is_whole = (entry.split_first_chunk())
            .is_some_and(|(stated, bytes)| *stated == checksum(key, bytes));
        Ok(is_whole.then(|| Bytes::from(entry).slice(CHECKSUM_LEN..)))
    }

    /// Stores an entry. It is not synced, since its checksum shows if a crash has cut it.
    fn write(&self, key: &CacheKey, bytes: &[u8]) -> io::Result<()> {
        let path = self.path(key);
        let cost = cost((CHECKSUM_LEN + bytes.len()) as u64);
        if cost > self.capacity / MIN_ENTRIES {
            return Ok(());
        }
        // The lock is held to the end, so that a count of the files never misses this one.
        let mut size = Counter::lock(&self.folder.join(SIZE_FILE))?;
        let used = match size.get()? {
            Some(used) if used.saturating_add(cost) <= self.capacity => used,
            // Making more room than is needed spares the next writes a count of all files.
            _ => self.shrink_to(self.capacity / 4 * 3),
        };
        size.set(used + cost)?;

        let folder = self.path(key.object());
        crate::counter::create_private_folder(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&checksum(key, bytes))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }

    /// Counts the files afresh, and removes the oldest until `goal` bytes are left. Returns how many
    /// bytes are left.
    fn shrink_to(&self, goal: u64) -> u64 {
        let paths =
            children(&self.folder.join(ENTRIES_FOLDER)).flat_map(|object| children(&object));
        let mut files: Vec<_> = paths.filter_map(EntryFile::at).collect();
        files.sort_unstable();
        let mut used = files.iter().map(|file| file.cost).sum();
        for file in files {
            if used > goal && fs::remove_file(&file.path).is_ok() {
                used -= file.cost;
                if let Some(folder) = file.path.parent() {
                    // This fails for as long as the folder has other entries.
                    fs::remove_dir(folder).ok();
                }
            }
        }
        used
    }
}

/// The file of one entry. The one that was used longest ago sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EntryFile {
    last_used: SystemTime,
    cost: u64,
    path: PathBuf,
}

impl EntryFile {
    fn at(path: PathBuf) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        Some(Self { last_used: metadata.modified().ok()?, cost: cost(metadata.len()), path })
    }
}

impl ByteCache for DiskCache {
    async fn get(&self, key: &CacheKey) -> Option<Bytes> {
        self.read(key).ok().flatten()
    }

    async fn put(&self, key: &CacheKey, bytes: Bytes) {
        self.write(key, &bytes).ok();
    }

    fn evict(&self, object: Sha256) {
        fs::remove_dir_all(self.path(object)).ok();
    }
}

/// Opens an entry for reading, and if possible for setting the time of its last use.
fn open_entry(path: &Path) -> io::Result<File> {
    // Windows lets a handle set a file's times only if it was opened with that right.
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;

        const GENERIC_READ: u32 = 0x8000_0000;
        const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
        match File::options().access_mode(GENERIC_READ | FILE_WRITE_ATTRIBUTES).open(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {}
            opened => return opened,
        }
    }
    File::open(path)
}

/// The checksum covers the key too, so that a file under the wrong name counts as damaged.
fn checksum(key: &CacheKey, bytes: &[u8]) -> [u8; CHECKSUM_LEN] {
    let mut crc = crc32fast::Hasher::new();
    crc.update(key.to_string().as_bytes());
    crc.update(bytes);
    crc.finalize().to_le_bytes()
}

/// Returns the disk space that a file of `len` bytes takes: its blocks, and one more for the folder
/// that it may have to itself.
fn cost(len: u64) -> u64 {
    (len.div_ceil(DISK_BLOCK) + 1) * DISK_BLOCK
}

/// Lists `folder`, unless it is a link, which might lead out of the cache.
fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = if folder.is_symlink() { None } else { fs::read_dir(folder).ok() };
    entries.into_iter().flatten().filter_map(Result::ok).map(|entry| entry.path())
}
