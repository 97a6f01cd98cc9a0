//! A folder of state that one process owns.
//!
//! The path that leads to the folder is trusted, but no link inside the folder is followed.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::ops::Deref;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use rustix::fs::{AtFlags, Dir, Mode, OFlags};
use rustix::io::Errno;

use crate::Result;
use crate::error::storage;
use crate::faults::Faults;
use crate::key::random;

const MAX_ENTRIES: usize = 129;
const MAX_SMALL_FILE_BYTES: u64 = 256 << 10;
/// What the lock file holds while the other files are being created.
const STARTING: &[u8] = b"dpk-directory 1 -\n";
/// What the lock file holds from then on. It differs from [`STARTING`] in one byte, so the change
/// cannot be torn.
const READY: &[u8] = b"dpk-directory 1 +\n";

#[derive(Debug)]
pub(crate) struct Folder {
    handle: File,
    lock: LockedFile,
    /// Until the folder is ready, its other files have never been used, and are created afresh.
    pub(crate) is_ready: bool,
    pub(crate) faults: Faults,
}

impl Folder {
    /// Opens or creates a folder that holds the file `lock_name` and the other `files`. A folder
    /// that holds anything else is refused and left as it is.
    pub(crate) fn open(
        path: &Path,
        lock_name: &str,
        files: &[&str],
        faults: Faults,
    ) -> Result<Self> {
        let handle = open_or_create_folder(path)?;
        let known_names = [files, &[lock_name]].concat();
        let names = list_known_files(&handle, &known_names)?;
        let has_lock_file = names.iter().any(|name| name == lock_name);
        let has_state = names.iter().any(|name| name != lock_name);
        let not_ours = || {
            storage(format_args!(
                "{lock_name} does not mark its files as this version's, so they are left alone"
            ))
        };
        if has_state && !has_lock_file {
            return Err(not_ours());
        }

        let lock = LockedFile::new(open_file(&handle, lock_name, OFlags::CREATE)?)?;
        let mut folder = Self { handle, lock, is_ready: false, faults };
        match folder.read(lock_name)?.as_slice() {
            READY => folder.is_ready = true,
            STARTING => {}
            [] if !has_state => folder.write_marker(STARTING).map_err(storage)?,
            _ => return Err(not_ours()),
        }
        rustix::fs::fchmod(&folder.handle, Mode::RWXU).map_err(storage)?;
        Ok(folder)
    }

    pub(crate) fn mark_ready(&mut self) -> Result<()> {
        self.is_ready = true;
        self.write_marker(READY).map_err(storage)
    }

    /// Opens and locks a file. Unless the folder is ready, the file is created or emptied.
    pub(crate) fn file(&self, name: &str) -> Result<LockedFile> {
        let flags = if self.is_ready { OFlags::empty() } else { OFlags::CREATE };
        let file = LockedFile::new(open_file(&self.handle, name, flags)?)?;
        if !self.is_ready {
            file.set_len(0).map_err(storage)?;
        }
        Ok(file)
    }

    /// Reads a small file.
    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let file = open_file(&self.handle, name, OFlags::empty())?;
        let mut bytes = Vec::new();
        file.take(MAX_SMALL_FILE_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|error| storage(error).context(name))?;
        Ok(bytes)
    }

    /// Replaces a file atomically and durably. After an error, the file holds either the old or the
    /// new bytes.
    pub(crate) fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let staged_name = format!(".policy-{:016x}.tmp", u64::from_le_bytes(random()?));
        let mut staged = open_file(&self.handle, &staged_name, OFlags::CREATE | OFlags::EXCL)?;
        let mut write_and_rename = || -> io::Result<()> {
            self.faults.step()?;
            staged.write_all(bytes)?;
            self.faults.step()?;
            staged.sync_all()?;
            self.faults.step()?;
            rustix::fs::renameat(&self.handle, &staged_name, &self.handle, name)?;
            self.faults.step()?;
            self.handle.sync_all()
        };
        if let Err(error) = write_and_rename() {
            // A staged file that cannot be removed does no harm, since it is ignored.
            self.remove(&staged_name).ok();
            return Err(storage(error).context(name));
        }
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.faults.step()?;
        rustix::fs::unlinkat(&self.handle, name, AtFlags::empty())?;
        Ok(())
    }

    fn write_marker(&self, marker: &[u8]) -> io::Result<()> {
        self.faults.step()?;
        self.lock.write_all_at(marker, 0)?;
        self.faults.step()?;
        self.lock.sync_all()?;
        self.handle.sync_all()
    }
}

fn open_or_create_folder(path: &Path) -> Result<File> {
    // This drops a final slash, with which a link would be followed in spite of `NOFOLLOW`.
    let path = path.components().as_path();
    match rustix::fs::mkdir(path, Mode::RWXU) {
        Ok(()) => {
            let parent = File::open(path.join("..")).map_err(storage)?;
            parent.sync_all().map_err(storage)?;
        }
        Err(Errno::EXIST) => {}
        Err(error) => return Err(storage(error)),
    }
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let handle = rustix::fs::open(path, flags, Mode::empty())
        .map_err(|error| storage(error).context("it must be a folder, and no link to one"))?;
    Ok(File::from(handle))
}

/// Lists the folder, and fails if it holds a name that is not `known`. Staged files that a killed
/// process left behind are ignored.
fn list_known_files(folder: &File, known: &[&str]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in Dir::read_from(folder).map_err(storage)? {
        let name = entry.map_err(storage)?.file_name().to_string_lossy().into_owned();
        if name != "." && name != ".." {
            names.push(name);
        }
        if names.len() > MAX_ENTRIES {
            return Err(storage(format_args!(
                "it has over {MAX_ENTRIES} entries; with the service stopped, remove those named .policy-*.tmp"
            )));
        }
    }
    names.retain(|name| !is_staged(name));
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(storage(format_args!(
            "it holds {name:?}, which is no file of this version's, and is left alone"
        )));
    }
    Ok(names)
}

fn is_staged(name: &str) -> bool {
    name.starts_with(".policy-") && name.ends_with(".tmp")
}

/// Opens a file in `folder`. Symbolic links, hard links and special files are refused.
fn open_file(folder: &File, name: &str, flags: OFlags) -> Result<File> {
    let flags = flags | OFlags::RDWR | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = match rustix::fs::openat(folder, name, flags, Mode::RUSR | Mode::WUSR) {
        Ok(descriptor) => File::from(descriptor),
        Err(Errno::LOOP) => return Err(storage(format_args!("{name} is a symbolic link"))),
        Err(error) => return Err(storage(error).context(name)),
    };
    let is_regular =
        file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.nlink() == 1);
    if !is_regular {
        return Err(storage(format_args!("{name} is no regular file with one link")));
    }
    Ok(file)
}

/// A file that no one else can lock until this is dropped.
#[derive(Debug)]
pub(crate) struct LockedFile(File);

impl LockedFile {
    fn new(file: File) -> Result<Self> {
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(storage("another process has it open")),
            Err(TryLockError::Error(error)) => Err(storage(error).context("it cannot be locked")),
        }
    }
}

impl Deref for LockedFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing the file is not enough, because a child process that another thread is starting
        // holds a copy of the descriptor until its exec.
        self.0.unlock().ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_of_the_descriptor_does_not_keep_the_lock() {
        let path = tempfile::tempdir().unwrap();
        let open = || Folder::open(path.path(), "lock", &["data"], Faults::default());
        let folder = open().unwrap();
        let data = folder.file("data").unwrap();
        // These are the copies that a child process would hold.
        let _lock_copy = folder.lock.try_clone().unwrap();
        let _data_copy = data.try_clone().unwrap();
        assert!(open().is_err());
        assert!(folder.file("data").is_err());
        drop(data);
        drop(folder);
        open().unwrap().file("data").unwrap();
    }
}
