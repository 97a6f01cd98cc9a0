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
    /// All up to this root has been printed.
    root: Digest,
}

/// What a watch is of.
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
    // `mktemp` leaves an empty file.
    if bytes.is_empty() {
        return Ok(None);
    }
    match serde_json::from_slice::<State>(&bytes).ok().filter(|it| it.format == FORMAT) {
        Some(state) if state.watching == subject.watching => {
            if state.parents != subject.parents {
                stderr::warn(format_args!(
                    "{} is of other parents: what these gained before its last run is not printed",
                    path.display()
                ));
            }
            Ok(Some(state.root))
        }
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

pub(super) fn write(path: &Path, subject: &Subject, root: Digest) -> Result<()> {
    let state = State {
        format: FORMAT.into(),
        watching: subject.watching.into(),
        parents: subject.parents,
        root,
    };
    files::replace(path, |mut file| json_line(&mut file, &state))
}
