//! The lock, and the one way in which a file enters the store: staged, synced, renamed.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use dpk::Result;

use super::disk::{self, AtPath};

pub(super) const LOCK_FILE: &str = ".dpk-lock";
const STAGING_FOLDER: &str = ".dpk-staging";

/// The folder for unfinished files, which belongs to whoever holds the store's lock.
#[derive(Debug)]
pub(super) struct Staging {
    folder: PathBuf,
    next_name: AtomicU64,
    /// The system releases the lock when this closes, however the process ends.
    _lock: File,
}

impl Staging {
    /// Waits for the lock of the store in `store`, then clears what a killed writer left.
    pub(super) fn acquire(store: &Path) -> Result<Self> {
        let path = store.join(LOCK_FILE);
        let lock =
            File::options().write(true).create(true).truncate(false).open(&path).at(&path)?;
        lock.lock().at(&path)?;

        let folder = store.join(STAGING_FOLDER);
        fs::remove_dir_all(&folder).if_exists(&folder)?;
        fs::create_dir(&folder).at(&folder)?;
        Ok(Self { folder, next_name: AtomicU64::new(0), _lock: lock })
    }

    /// Durably puts `bytes` at `path`, or leaves `path` as it was.
    pub(super) fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write_with(path, |file| Ok(file.write_all(bytes)?))
    }

    /// Durably puts at `path` the file that `fill` writes, or leaves `path` as it was.
    pub(super) fn write_with(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut File) -> Result<()>,
    ) -> Result<()> {
        let number = self.next_name.fetch_add(1, Ordering::Relaxed);
        let staged = self.folder.join(number.to_string());
        let mut file = File::create_new(&staged).at(&staged)?;
        let placed = fill(&mut file).and_then(|()| {
            file.sync_all()?;
            Ok(fs::rename(&staged, path)?)
        });
        if let Err(error) = placed {
            // This gives a full disk its space back. Should it fail, the next writer tries again.
            let _ = fs::remove_file(&staged);
            return Err(error.context(format_args!("writing {}", path.display())));
        }
        disk::sync_name(path)
    }
}
