//! A folder of state that one process owns. Its ancestors are trusted; nothing in it is followed.

use std::fmt;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::ops::Deref;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;

use rustix::fs::{AtFlags, Dir, Mode, OFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::error::storage;
use crate::key::random;

const MAX_ENTRIES: usize = 129;
const MAX_SMALL_FILE_BYTES: u64 = 256 << 10;
/// What the lock file holds while the others are being made, and from then on. They differ in one byte.
const STARTING: &[u8] = b"dpk-directory 1 -\n";
const READY: &[u8] = b"dpk-directory 1 +\n";

/// Called before each step that changes the disk, so that a test can fail it.
#[derive(Clone, Default)]
pub(crate) struct Faults(pub(crate) Option<Arc<dyn Fn() -> io::Result<()> + Send + Sync>>);

impl Faults {
    pub(crate) fn step(&self) -> io::Result<()> {
        self.0.as_ref().map_or(Ok(()), |fault| fault())
    }
}

impl fmt::Debug for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Faults")
    }
}

#[derive(Debug)]
pub(crate) struct Folder {
    handle: File,
    lock: Locked,
    /// If not, whatever else is in it has never been used, and is made afresh.
    pub(crate) is_ready: bool,
    pub(crate) faults: Faults,
}

impl Folder {
    /// Opens or makes the folder for `lock` and the other `files`. One that holds anything else is left as it is.
    pub(crate) fn open(path: &Path, lock: &str, files: &[&str], faults: Faults) -> Result<Self> {
        // With a final slash, even the last link would be followed.
        let path = path.components().as_path();
        match rustix::fs::mkdir(path, Mode::RWXU) {
            Ok(()) => {
                File::open(path.join(".."))
                    .and_then(|parent| parent.sync_all())
                    .map_err(storage)?;
            }
            Err(rustix::io::Errno::EXIST) => {}
            Err(error) => return Err(storage(error)),
        }
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let handle = rustix::fs::open(path, flags, Mode::empty());
        let handle =
            File::from(handle.map_err(|error| {
                storage(error).context("it must be a folder, and no link to one")
            })?);

        let names = check_entries(&handle, &[files, &[lock]].concat())?;
        let has_state = names.iter().any(|name| name != lock);
        let foreign = || {
            storage(format_args!(
                "{lock} does not mark its files as this version's, so they are left alone"
            ))
        };
        if has_state && !names.iter().any(|name| name == lock) {
            return Err(foreign());
        }
        let lock_file = Locked::new(open_file(&handle, lock, OFlags::CREATE)?)?;
        let mut folder = Self { handle, lock: lock_file, is_ready: false, faults };
        match &folder.read(lock)?[..] {
            READY => folder.is_ready = true,
            STARTING => {}
            [] if !has_state => folder.mark(STARTING).map_err(storage)?,
            _ => return Err(foreign()),
        }
        rustix::fs::fchmod(&folder.handle, Mode::RWXU).map(|()| folder).map_err(storage)
    }

    pub(crate) fn mark_ready(&mut self) -> Result<()> {
        self.is_ready = true;
        self.mark(READY).map_err(storage)
    }

    /// Opens and locks a file, which is made empty unless the folder is ready.
    pub(crate) fn file(&self, name: &str) -> Result<Locked> {
        let flags = if self.is_ready { OFlags::empty() } else { OFlags::CREATE };
        let file = Locked::new(open_file(&self.handle, name, flags)?)?;
        if !self.is_ready {
            file.set_len(0).map_err(storage)?;
        }
        Ok(file)
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let file = open_file(&self.handle, name, OFlags::empty())?;
        file.take(MAX_SMALL_FILE_BYTES)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
            .map_err(|error| storage(error).context(name))
    }

    /// Replaces a file whole, for good. After an error it holds either.
    pub(crate) fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let staged = format!(".policy-{:016x}.tmp", u64::from_le_bytes(random()?));
        let mut file = open_file(&self.handle, &staged, OFlags::CREATE | OFlags::EXCL)?;
        let mut steps = || {
            self.faults.step().and_then(|()| file.write_all(bytes))?;
            self.faults.step().and_then(|()| file.sync_all())?;
            self.faults.step().and_then(|()| {
                Ok(rustix::fs::renameat(&self.handle, &staged, &self.handle, name)?)
            })?;
            self.faults.step().and_then(|()| self.handle.sync_all())
        };
        steps().map_err(|error| {
            self.faults
                .step()
                .and_then(|()| Ok(rustix::fs::unlinkat(&self.handle, &staged, AtFlags::empty())?))
                .ok();
            storage(error).context(name)
        })
    }

    fn mark(&self, marker: &[u8]) -> io::Result<()> {
        self.faults.step().and_then(|()| self.lock.write_all_at(marker, 0))?;
        self.faults.step().and_then(|()| self.lock.sync_all())?;
        self.handle.sync_all()
    }
}

/// The `known` names that are there. What a killed process left of a staged file stays, and is passed over.
fn check_entries(folder: &File, known: &[&str]) -> Result<Vec<String>> {
    let names = Dir::read_from(folder)
        .map_err(storage)?
        .map(|entry| Ok(entry.map_err(storage)?.file_name().to_string_lossy().into_owned()));
    let names =
        names.filter(|name| !matches!(name.as_deref(), Ok("." | ".."))).take(MAX_ENTRIES + 1);
    let mut names = names.collect::<Result<Vec<String>>>()?;
    if names.len() > MAX_ENTRIES {
        return Err(storage(format_args!(
            "it has over {MAX_ENTRIES} entries; with the service stopped, remove those named .policy-*.tmp"
        )));
    }
    names.retain(|name| !(name.starts_with(".policy-") && name.ends_with(".tmp")));
    match names.iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(storage(format_args!(
            "it holds {name:?}, which is no file of this version's, and is left alone"
        ))),
        None => Ok(names),
    }
}

fn open_file(folder: &File, name: &str, flags: OFlags) -> Result<File> {
    let flags = flags | OFlags::RDWR | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = match rustix::fs::openat(folder, name, flags, Mode::RUSR | Mode::WUSR) {
        Err(rustix::io::Errno::LOOP) => {
            return Err(storage(format_args!("{name} is a symbolic link")));
        }
        file => File::from(file.map_err(|error| storage(error).context(name))?),
    };
    let is_plain = file.metadata().is_ok_and(|it| it.is_file() && it.nlink() == 1);
    if is_plain {
        Ok(file)
    } else {
        Err(storage(format_args!("{name} is no regular file with one link")))
    }
}

/// A file that no one else can lock until this is dropped.
#[derive(Debug)]
pub(crate) struct Locked(File);

impl Locked {
    fn new(file: File) -> Result<Self> {
        file.try_lock().map(|()| Self(file)).map_err(|error| match error {
            TryLockError::WouldBlock => storage("another process has it open"),
            TryLockError::Error(error) => storage(error).context("it cannot be locked"),
        })
    }
}

impl Deref for Locked {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is starting holds a copy until its exec.
        self.0.unlock().ok();
    }
}

/// `value` in postcard, and then the BLAKE3 of that.
pub(crate) fn seal(value: &impl Serialize) -> Result<Vec<u8>> {
    let bytes = postcard::to_stdvec(value).map_err(storage)?;
    Ok([&bytes[..], blake3::hash(&bytes).as_bytes()].concat())
}

pub(crate) fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let (bytes, _) =
        (bytes.split_last_chunk::<32>().filter(|(bytes, sum)| blake3::hash(bytes) == **sum))
            .ok_or_else(|| storage("it fails its checksum"))?;
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(storage("it is of another format")),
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
        let _as_a_child_has = (folder.lock.try_clone().unwrap(), data.try_clone().unwrap());
        assert!(open().is_err() && folder.file("data").is_err());
        drop((data, folder));
        open().unwrap().file("data").unwrap();
    }
}
