//! The file of `--state`.

use std::path::Path;

use dpk::{Digest, Error, ErrorKind, Result};

use crate::args::usage;
use crate::output::json_line;
use crate::{files, input};

const FORMAT: &str = "dpk.watch.v1";

#[derive(serde::Serialize, serde::Deserialize)]
struct State {
    format: String,
    watching: String,
    /// All up to this root has been printed.
    root: Digest,
}

/// The root that a watch of this kind has reached, unless it has not run yet.
pub(super) fn read(path: &Path, watching: &str) -> Result<Option<Digest>> {
    if input::is_stdin(path) {
        return Err(usage("--state takes a file"));
    }
    let exists = path.try_exists().map_err(input::at(path))?;
    let bytes = if exists { input::read_file(path, 1 << 20)? } else { Vec::new() };
    // `mktemp` leaves an empty file.
    if bytes.is_empty() {
        return Ok(None);
    }
    match serde_json::from_slice::<State>(&bytes).ok().filter(|it| it.format == FORMAT) {
        Some(state) if state.watching == watching => Ok(Some(state.root)),
        Some(state) => Err(usage(format_args!(
            "{} is of a watch of {}; give each watch a file of its own",
            path.display(),
            dpk::Quoted(state.watching)
        ))),
        None => Err(input::at(path)(Error::new(
            ErrorKind::InvalidInput,
            "it is no state of `dpk watch`",
        ))),
    }
}

pub(super) fn write(path: &Path, watching: &str, root: Digest) -> Result<()> {
    let state = State { format: FORMAT.into(), watching: watching.into(), root };
    files::replace(path, |mut file| json_line(&mut file, &state))
}
