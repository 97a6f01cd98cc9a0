//! `dpk root check`.

use std::path::{Path, PathBuf};

use dpk::root::{Mode, Root, Snapshot};
use dpk::{Error, ErrorKind, Result};

use crate::output::Stdout;
use crate::stderr::{self, count};
use crate::{Exit, input};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Validate a root.json as a reader does
    Check {
        /// The file, or - for stdin
        file: PathBuf,
        /// Validate as a writer does, which also refuses fields and datasets that it does not know
        #[arg(long)]
        writer: bool,
    },
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        let Self::Check { file, writer } = self;
        let bytes = input::read_file(&file, Snapshot::MAX_LAYER_BYTES as usize)?;
        let parse = |mode| Root::parse(&bytes, mode).map_err(|error| with_rule(error, &file));
        let root = parse(if writer { Mode::Writer } else { Mode::Reader })?;
        if let Err(error) = parse(Mode::Writer) {
            stderr::warn(format_args!("a writer would refuse {error}"));
        }
        let packs = root.datasets().map(|dataset| root.counts(dataset).packs()).sum();
        let seq = root.seq();
        let created = root.created();
        Stdout::for_report()
            .line(format_args!("ok: root {seq} of {created}, with {}", count(packs, "pack")))?;
        Ok(Exit::Success)
    }
}

/// Puts the file, and the name of the rule that it breaks, before an error.
fn with_rule(error: Error, file: &Path) -> Error {
    let error = match error.kind() {
        ErrorKind::Root(rule) => error.context(rule),
        _ => error,
    };
    error.context(input::name_of(file))
}
