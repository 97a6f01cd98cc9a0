//! The file of `--state`.

use std::collections::BTreeSet;
use std::path::Path;

use dpk::{Digest, Error, ErrorKind, Name, Result, Sha256};

use crate::args::usage;
use crate::output::json_line;
use crate::{files, input, stderr};

const FORMAT: &str = "dpk.watch.v1";

#[derive(serde::Serialize, serde::Deserialize)]
struct State {
    format: String,
    watching: String,
    parents: Sha256,
    /// Everything up to this root has been printed.
    root: Digest,
}

/// What is watched: the kind of rows, and a hash of the parents.
pub(super) struct Subject {
    watching: &'static str,
    parents: Sha256,
}

impl Subject {
    pub(super) fn new(watching: &'static str, parents: &[Name]) -> Self {
        let parents = Vec::from_iter(BTreeSet::from_iter(parents.iter().map(Name::as_str)));
        Self { watching, parents: Sha256::of(parents.join(" ").as_bytes()) }
    }
}

/// The root that a watch of this kind has reached, unless it has not run yet.
pub(super) fn read(path: &Path, subject: &Subject) -> Result<Option<Digest>> {
    if input::is_stdin(path) {
        return Err(usage("--state takes a file"));
    }
    let exists = path.try_exists().map_err(input::at(path))?;
    let bytes = if exists { input::read_file(path, 1 << 20)? } else { Vec::new() };
    // An empty file counts as no state, because `mktemp` leaves one.
    if bytes.is_empty() {
        return Ok(None);
    }
    let state = serde_json::from_slice::<State>(&bytes).ok();
    let Some(state) = state.filter(|state| state.format == FORMAT) else {
        let error = Error::new(ErrorKind::InvalidInput, "it is no state of `dpk watch`");
        return Err(error.context(input::name_of(path)));
    };

    let file = path.display();
    if state.watching != subject.watching {
        let watching = dpk::Quoted(state.watching);
        return Err(usage(format_args!(
            "{file} is of a watch of {watching}; give each watch a file of its own"
        )));
    }
    if state.parents != subject.parents {
        stderr::warn(format_args!(
            "{file} is of other parents: what these gained before its last run is not printed"
        ));
    }
    Ok(Some(state.root))
}

pub(super) fn write(path: &Path, subject: &Subject, root: Digest) -> Result<()> {
    let state = State {
        format: FORMAT.into(),
        watching: subject.watching.into(),
        parents: subject.parents,
        root,
    };
    files::replace(path, |mut file| json_line(&mut file, &state))
}
