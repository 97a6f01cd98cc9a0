//! The files between the lanes and the one writer.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use dpk::{Error, ErrorKind, Result};
use dpk_writer::live::Proposal;

use crate::{files, input};

const MAX_BYTES: usize = 16 << 20;

pub(super) fn write(path: &Path, proposals: &[Proposal]) -> Result<()> {
    files::replace(
        path,
        |file| Ok(serde_json::to_writer(file, proposals).map_err(io::Error::from)?),
    )
}

pub(super) fn read(paths: &[PathBuf]) -> Result<Vec<Proposal>> {
    let mut proposals = Vec::new();
    for path in paths {
        if path.is_dir() {
            let entries = fs::read_dir(path).and_then(|all| all.map(|it| Ok(it?.path())).collect());
            let mut inner: Vec<_> = entries.map_err(input::at(path))?;
            inner.sort();
            proposals.extend(read(&inner)?);
            continue;
        }
        let parsed = serde_json::from_slice::<Vec<_>>(&input::read_file(path, MAX_BYTES)?);
        proposals.extend(parsed.map_err(|error| {
            let cause = format_args!("it is no file from `dpk fetch --propose`: {error}");
            Error::new(ErrorKind::InvalidInput, cause).context(input::name_of(path))
        })?);
    }
    Ok(proposals)
}
