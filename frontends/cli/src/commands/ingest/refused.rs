//! The file of `--refused`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use dpk::Result;
use dpk_sources::list::RefusedLine;
use same_file::Handle;

use crate::args::usage;
use crate::input::{at, is_stdin};

/// Where refused lines go: into a file if one was asked for, and otherwise nowhere.
///
/// The file has one line for each refusal: `FILE:LINE`, the reason and the text, with tabs between.
pub(super) struct RefusedLines {
    file: Option<OpenFile>,
}

struct OpenFile {
    path: PathBuf,
    writer: BufWriter<File>,
}

impl RefusedLines {
    /// Empties or creates the file at `path`, if there is a path and it is not one of `inputs`.
    pub(super) fn create<'a>(
        path: Option<&Path>,
        mut inputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let Some(path) = path else { return Ok(Self { file: None }) };
        if is_stdin(path) {
            return Err(usage("--refused takes a file; to print the lines, give /dev/stdout"));
        }
        if let Some(output) = handle_of(path)
            && inputs.any(|input| handle_of(input).as_ref() == Some(&output))
        {
            let path = path.display();
            return Err(usage(format_args!("--refused would overwrite the input {path}")));
        }
        let writer = BufWriter::new(File::create(path).map_err(at(path))?);
        Ok(Self { file: Some(OpenFile { path: path.into(), writer }) })
    }

    /// Notes a refused `line` of the list that is called `list`.
    pub(super) fn push(&mut self, list: &str, line: &RefusedLine<'_>) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let mut row = format!("{list}:{}\t{}\t", line.line(), line.reason()).into_bytes();
        row.extend_from_slice(line.text());
        row.push(b'\n');
        file.writer.write_all(&row).map_err(at(&file.path))
    }

    pub(super) fn finish(self) -> Result<()> {
        let Some(mut file) = self.file else { return Ok(()) };
        file.writer.flush().map_err(at(&file.path))
    }
}

/// What identifies the file at `path`, whatever it is called.
fn handle_of(path: &Path) -> Option<Handle> {
    if is_stdin(path) {
        Handle::stdin().ok()
    } else if path.is_file() {
        Handle::from_path(path).ok()
    } else {
        // Opening a pipe to compare it would wait for its other end.
        None
    }
}
