//! The files that `--propose` writes and `--advance` reads.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use dpk::{Error, ErrorKind, Result};
use dpk_writer::live::Proposal;

use crate::{files, input};

const MAX_BYTES: usize = 16 << 20;

pub(super) fn write(path: &Path, proposals: &[Proposal]) -> Result<()> {
    files::replace(path, |file| {
        serde_json::to_writer(file, proposals).map_err(io::Error::from)?;
        Ok(())
    })
}

/// Reads the proposals in `paths`. A folder stands for all that is in it, in the order of the names.
pub(super) fn read(paths: &[PathBuf]) -> Result<Vec<Proposal>> {
    let mut proposals = Vec::new();
    for path in paths {
        if path.is_dir() {
            let inside = list_folder(path).map_err(input::at(path))?;
            proposals.extend(read(&inside)?);
        } else {
            proposals.extend(read_file(path)?);
        }
    }
    Ok(proposals)
}

fn list_folder(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}

fn read_file(path: &Path) -> Result<Vec<Proposal>> {
    serde_json::from_slice(&input::read_file(path, MAX_BYTES)?).map_err(|error| {
        let cause = format_args!("it is no file from `dpk fetch --propose`: {error}");
        Error::new(ErrorKind::InvalidInput, cause).context(input::name_of(path))
    })
}
