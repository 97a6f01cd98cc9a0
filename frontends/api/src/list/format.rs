//! Rows as bytes.

use std::io::Write;

use dpk_reader::answer::Tabular;
use serde::Serialize;

use crate::reply::{self, write_json};

dpk::spelled_enum! {
    #[derive(Default)]
    #[allow(unreachable_pub, reason = "the macro is made for public types")]
    pub enum Format: "a format" {
        #[default]
        Json = "json",
        Ndjson = "ndjson",
        Csv = "csv",
        Txt = "txt",
    }
}

impl Format {
    pub(crate) fn media_type(self) -> &'static str {
        match self {
            Self::Json => reply::JSON,
            Self::Ndjson => "application/x-ndjson",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Txt => reply::TEXT,
        }
    }

    pub(crate) fn start(self, columns: &[&str]) -> Vec<u8> {
        match self {
            Self::Json => b"{\"data\":[".into(),
            Self::Csv => (columns.join(",") + "\n").into(),
            Self::Ndjson | Self::Txt => Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn write(
        self,
        out: &mut Vec<u8>,
        name: &str,
        json: &impl Serialize,
        row: &impl Tabular,
    ) {
        match self {
            Self::Json | Self::Ndjson => write_json(out, json),
            Self::Txt => out.extend_from_slice(name.as_bytes()),
            Self::Csv => {
                row.with_cells(|cells| cells.iter().for_each(|cell| write_cell(out, cell)));
                out.pop();
            }
        }
        out.push(if self == Self::Json { b',' } else { b'\n' });
    }

    /// Ends a list that is whole.
    pub(crate) fn finish(self, out: &mut Vec<u8>, meta: &impl Serialize) {
        if self == Self::Json {
            out.pop_if(|last| *last == b',');
            out.extend_from_slice(b"],\"meta\":");
            write_json(out, meta);
            out.extend_from_slice(b"}\n");
        }
    }

    /// The last line of a stream that is cut short.
    pub(crate) fn break_off(self, out: &mut Vec<u8>, problem: &[u8]) {
        let [before, after] =
            if self == Self::Ndjson { ["{\"error\":", "}\n"] } else { ["# ", "\n"] };
        out.extend([before.as_bytes(), problem, after.as_bytes()].concat());
    }
}

fn write_cell(out: &mut Vec<u8>, cell: &dyn std::fmt::Display) {
    let start = out.len();
    write!(out, "{cell},").expect("a vector takes any bytes");
    // A spreadsheet would run a name such as `-a.example.com`.
    if out[start] == b'-' {
        out.insert(start, b'\'');
    }
}
