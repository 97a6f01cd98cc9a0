use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dpk::{Bytes, Sha256};

use super::{ByteCache, CacheKey};
use crate::counter::Counter;

/// The only folder that is ever emptied, so that a cache put among other files harms none.
const ENTRIES: &str = "ranges-v1";
const SIZE_FILE: &str = "ranges-v1.size";
const CHECKSUM_LEN: usize = 4;
const DISK_BLOCK: u64 = 4 << 10;
/// One entry may take this share of the capacity, so that it cannot push out all the rest.
const LARGEST_SHARE: u64 = 8;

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
    /// A cache of 1 GiB in `folder`, which is created when there is something to keep.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), capacity: 1 << 30 }
    }

    /// The most bytes of disk to use.
    pub fn capacity(self, capacity: u64) -> Self {
        Self { capacity, ..self }
    }

    fn path(&self, key: impl ToString) -> PathBuf {
        self.folder.join(ENTRIES).join(key.to_string())
    }

    fn read(&self, key: &CacheKey) -> io::Result<Option<Bytes>> {
        let file = File::open(self.path(key))?;
        let len = file.metadata()?.len();
        let expected = key.range.as_ref().map(|range| range.end.saturating_sub(range.start));
        if len.saturating_sub(CHECKSUM_LEN as u64)
            > expected.unwrap_or(crate::contract::MAX_MANIFEST_BYTES)
        {
            return Ok(None);
        }
        let mut entry = Vec::with_capacity(len as usize);
        (&file).take(len).read_to_end(&mut entry)?;
        // Eviction goes by this time. A cache that is only readable still serves.
        file.set_modified(SystemTime::now()).ok();
        let is_whole = (entry.split_first_chunk())
            .is_some_and(|(stated, bytes)| *stated == checksum(key, bytes));
        Ok(is_whole.then(|| Bytes::from(entry).slice(CHECKSUM_LEN..)))
    }

    /// A crash may leave an entry cut, which its checksum shows, so nothing is synced.
    fn write(&self, key: &CacheKey, bytes: &[u8]) -> io::Result<()> {
        let path = self.path(key);
        let cost = cost((CHECKSUM_LEN + bytes.len()) as u64);
        if cost > self.capacity / LARGEST_SHARE {
            return Ok(());
        }
        // The lock is held to the end, so that a count of the files never misses this one.
        let mut size = Counter::lock(&self.folder.join(SIZE_FILE))?;
        let used = match size.get()?.filter(|used| used.saturating_add(cost) <= self.capacity) {
            Some(used) => used,
            None => self.shrink_to(self.capacity / 4 * 3),
        };
        size.set(used + cost)?;

        let folder = self.path(key.object());
        crate::counter::create_private_folder(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&checksum(key, bytes))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }

    /// Counts the files afresh and removes the oldest. Gives the bytes that are left.
    fn shrink_to(&self, goal: u64) -> u64 {
        let files = children(&self.folder.join(ENTRIES)).flat_map(|object| children(&object));
        let dated = |path: PathBuf| {
            let file = path.symlink_metadata().ok()?;
            Some((file.modified().ok()?, cost(file.len()), path))
        };
        let mut files: Vec<_> = files.filter_map(dated).collect();
        files.sort_unstable();
        let mut used = files.iter().map(|&(_, cost, _)| cost).sum();
        for (_, cost, path) in files {
            if used > goal && fs::remove_file(&path).is_ok() {
                used -= cost;
                // This fails for as long as the folder has other entries.
                path.parent().map(fs::remove_dir);
            }
        }
        used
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

/// It covers the key too, so that a file under the wrong name is damaged.
fn checksum(key: &CacheKey, bytes: &[u8]) -> [u8; CHECKSUM_LEN] {
    let mut crc = crc32fast::Hasher::new();
    crc.update(key.to_string().as_bytes());
    crc.update(bytes);
    crc.finalize().to_le_bytes()
}

/// The blocks of a file, and one for the folder that it may have to itself.
fn cost(len: u64) -> u64 {
    (len.div_ceil(DISK_BLOCK) + 1) * DISK_BLOCK
}

/// What is in `folder`, unless it is a link, which might lead out of the cache.
fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = (!folder.is_symlink()).then(|| fs::read_dir(folder).ok()).flatten();
    entries.into_iter().flatten().flatten().map(|entry| entry.path())
}
