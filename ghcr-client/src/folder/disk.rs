//! File system calls whose errors name the path.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use dpk::{Error, ErrorKind, Result};

use crate::{FileSystem, OpenFile};

/// The system's own files.
#[derive(Debug)]
pub(super) struct Disk;

impl FileSystem for Disk {
    fn open(&self, path: &Path) -> Result<Option<OpenFile>> {
        let Some(file) = File::open(path).if_exists(path)? else { return Ok(None) };
        let size = file.metadata().at(path)?.len();
        Ok(Some(OpenFile::new(file, size)))
    }

    fn list(&self, folder: &Path) -> Result<Vec<String>> {
        Ok(list(folder)?.into_iter().filter_map(|name| name.into_string().ok()).collect())
    }
}

/// Turns an I/O result into one that says where it failed.
pub(super) trait AtPath<T>: Sized {
    /// Names `path` in the error.
    fn at(self, path: &Path) -> Result<T>;

    /// Does the same as [`at`](Self::at), but a path that does not exist is `None`.
    fn if_exists(self, path: &Path) -> Result<Option<T>>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            if error.kind() == io::ErrorKind::NotADirectory
                && let Some(file) = path.ancestors().find(|ancestor| ancestor.is_file())
            {
                let file = file.display();
                return Error::new(
                    ErrorKind::NotFound,
                    format_args!("{file} is a file, not a folder"),
                );
            }
            Error::from(error).context(path.display())
        })
    }

    fn if_exists(self, path: &Path) -> Result<Option<T>> {
        match self {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            result => result.at(path).map(Some),
        }
    }
}

/// Returns whether `path` exists. Unlike with [`Path::exists`], a failure to find out is an error.
pub(super) fn exists(path: &Path) -> Result<bool> {
    path.try_exists().at(path)
}

/// Lists the names in a folder, except hidden ones. A folder that does not exist has none.
pub(super) fn list(folder: &Path) -> Result<Vec<OsString>> {
    let entries = fs::read_dir(folder).if_exists(folder)?.into_iter().flatten();
    let names = entries.map(|entry| entry.map(|entry| entry.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>().at(folder)?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    Ok(names)
}

/// Durably creates whichever of `folders` and their ancestors are missing.
pub(super) fn create_folders(folders: &[&Path]) -> Result<()> {
    let mut changed_parents = BTreeSet::new();
    for folder in folders.iter().filter(|folder| !folder.is_dir()) {
        let absolute = std::path::absolute(folder).at(folder)?;
        let missing = absolute.ancestors().take_while(|ancestor| !ancestor.is_dir());
        changed_parents.extend(missing.filter_map(Path::parent).map(Path::to_owned));
        fs::create_dir_all(folder).at(folder)?;
    }
    changed_parents.iter().try_for_each(|folder| sync_folder(folder))
}

/// Makes the name `path` durable, by syncing the folder that lists it.
pub(super) fn sync_name(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), sync_folder)
}

fn sync_folder(folder: &Path) -> Result<()> {
    // Windows cannot open a folder as a file.
    if cfg!(unix) {
        File::open(folder).and_then(|opened| opened.sync_all()).at(folder)
    } else {
        Ok(())
    }
}
