//! Lines on stdout and stderr.

use std::fmt::Display;
use std::io::{self, Write};

use dpk_directory::{ErrorKind, Result};

/// Prints a line on stdout. It is no error if the reader of a pipe has gone.
pub(crate) fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(ErrorKind::Storage.because(error).context("stdout"))
        }
        _ => Ok(()),
    }
}

/// Prints a line on stderr. Errors are ignored, since a closed stderr must not stop a service.
pub(crate) fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}
