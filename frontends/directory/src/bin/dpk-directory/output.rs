//! Lines on stdout and stderr.

use std::fmt::Display;
use std::io::{self, Write};

use dpk_directory::Result;

use crate::files::at;

pub(crate) fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(at("stdout".as_ref())(error))
        }
        _ => Ok(()),
    }
}

/// A closed stderr must not stop a service.
pub(crate) fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}
