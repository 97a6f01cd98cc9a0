//! CSV records (RFC 4180) that are safe to open in a spreadsheet.

use alloc::string::String;
use core::fmt::{Display, Write as _};
use std::io::{self, Write};

/// A spreadsheet takes a cell that starts with one of these for a formula, and would run a name such
/// as `-a.example.com`.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

#[derive(Debug, Default)]
pub(super) struct CsvWriter {
    /// The cell that is being written. It is kept so that a row allocates nothing.
    cell: String,
}

impl CsvWriter {
    pub(super) fn write_record(
        &mut self,
        out: &mut impl Write,
        cells: &[impl Display],
    ) -> io::Result<()> {
        for (column, value) in cells.iter().enumerate() {
            if column > 0 {
                out.write_all(b",")?;
            }
            self.write_cell(out, value)?;
        }
        out.write_all(b"\n")
    }

    fn write_cell(&mut self, out: &mut impl Write, value: &impl Display) -> io::Result<()> {
        let cell = &mut self.cell;
        cell.clear();
        write!(cell, "{value}").map_err(io::Error::other)?;
        if cell.starts_with(FORMULA_STARTS) {
            cell.insert(0, '\'');
        }
        let needs_quotes = cell.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\r' | b'\n'));
        if needs_quotes {
            write!(out, "\"{}\"", cell.replace('"', "\"\""))
        } else {
            out.write_all(cell.as_bytes())
        }
    }
}
