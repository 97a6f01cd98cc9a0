//! The file of `--refused`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use dpk::Result;
use dpk_sources::list::RefusedLine;
use same_file::Handle;

use crate::args::usage;
use crate::input::{at, is_stdin};

/// One line for each refusal: `FILE:LINE`, the reason and the text, with tabs between.
pub(super) struct RefusedFile {
    path: PathBuf,
    out: BufWriter<File>,
}

impl RefusedFile {
    /// Empties or creates the file at `path`, unless it is one of `inputs`.
    pub(super) fn create<'a>(
        path: &Path,
        mut inputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        if is_stdin(path) {
            return Err(usage("--refused takes a file; to print the lines, give /dev/stdout"));
        }
        // Opening a pipe to compare it would wait for its other end.
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let of_input =
            |input: &Path| if is_stdin(input) { Handle::stdin().ok() } else { handle(input) };
        if handle(path)
            .is_some_and(|own| inputs.any(|input| of_input(input).as_ref() == Some(&own)))
        {
            return Err(usage(format_args!(
                "--refused would overwrite the input {}",
                path.display()
            )));
        }
        Ok(Self { path: path.into(), out: BufWriter::new(File::create(path).map_err(at(path))?) })
    }

    pub(super) fn push(&mut self, list: &str, line: &RefusedLine<'_>) -> Result<()> {
        let place = format!("{list}:{}\t{}\t", line.line(), line.reason());
        self.out.write_all(&[place.as_bytes(), line.text(), b"\n"].concat()).map_err(at(&self.path))
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.out.flush().map_err(at(&self.path))
    }
}
