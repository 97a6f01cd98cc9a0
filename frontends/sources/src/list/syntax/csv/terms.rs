//! Tables of search terms, such as brands. Any word may be a term, so only a heading that is known can
//! be told from one.

use super::SEPARATORS;
use super::rows::Rows;
use crate::list::fault::Fault;
use crate::list::lines::{Head, Lines};
use crate::list::sink::Sink;
use crate::list::{Column, clean, heading};

/// Headings that nobody would search for, as [`heading::normalize`] spells them. The best come first.
const SURE_HEADINGS: &[&str] =
    &["brandname", "brand", "keyword", "pattern", "searchterm", "trademark", "companyname"];
/// Headings that might be terms themselves, and so count only in a file that is called a table.
const TABLE_HEADINGS: &[&str] = &[
    "term",
    "word",
    "glob",
    "rule",
    "match",
    "like",
    "domainname",
    "domain",
    "hostname",
    "host",
    "company",
    "name",
];
/// How far down a header is looked for, below titles.
const MAX_TITLE_ROWS: usize = 10;

/// The header of a table of terms.
pub(in crate::list) struct Header {
    separator: u8,
    line: u64,
    column: usize,
    heading: String,
}

impl Header {
    /// Finds the header among the first rows, if there is one. `is_table` says whether the file's name
    /// or format calls it a table.
    pub(in crate::list) fn find(head: &Head, is_table: bool) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| Self::find_under(separator, head, is_table))
    }

    fn find_under(separator: u8, head: &Head, is_table: bool) -> Option<Self> {
        let mut rows = Rows::new(head.lines(), separator);
        let mut rows_above = 0;
        while rows_above < MAX_TITLE_ROWS
            && let Ok(Some(row)) = rows.next()
        {
            if row.is_blank() || row.is_comment() {
                continue;
            }
            let cells = row.cells.iter().map(|cell| String::from_utf8_lossy(clean::trim(cell)));
            let cells = Vec::from_iter(cells);
            // A lone word further down is a term, since the rows above it would be lost otherwise.
            let width = cells.iter().filter(|cell| !cell.is_empty()).count();
            let may_be_header = rows_above == 0 || width > 1;
            let doubtful =
                if may_be_header && (is_table || width > 1) { TABLE_HEADINGS } else { &[] };
            let sure = if may_be_header || is_table { SURE_HEADINGS } else { &[] };
            for known in sure.iter().chain(doubtful) {
                let is_known = |cell: &str| is_words(cell) && heading::normalize(cell) == *known;
                if let Some(column) = cells.iter().position(|cell| is_known(cell)) {
                    let heading = cells[column].to_string();
                    return Some(Self { separator, line: row.line.number, column, heading });
                }
            }
            rows_above += 1;
        }
        None
    }

    /// Offers the terms below the header.
    pub(in crate::list) fn read(&self, lines: Lines<'_>, sink: &mut Sink<'_>) -> Result<(), Fault> {
        sink.note_column(Some(Column::from_label(&self.heading)), false);
        let mut rows = Rows::new(lines, self.separator);
        while let Some(row) = rows.next()? {
            let cell = row.cells.get(self.column).map(clean::trim).unwrap_or_default();
            let is_heading = cell.eq_ignore_ascii_case(self.heading.as_bytes());
            if row.line.number > self.line && !row.is_comment() && !is_heading {
                sink.offer_cell(row.line, cell)?;
            }
        }
        Ok(())
    }
}

/// Fails if the first cell of a table with no known heading could be a heading as well as a term. To guess
/// would either hunt for a heading or drop a term.
pub(in crate::list) fn check_has_no_header(head: &Head) -> Result<(), Fault> {
    for separator in SEPARATORS {
        let mut rows = Rows::new(head.lines(), separator);
        while let Ok(Some(row)) = rows.next() {
            if row.is_blank() || row.is_comment() {
                continue;
            }
            let mut cells = row.cells.iter().map(clean::trim);
            if cells.find(|cell| !cell.is_empty()).is_some_and(may_be_heading) {
                return Err(Fault::Doubtful(format!(
                    "line {} may be a heading or a term; head the column brand or keyword",
                    row.line.number
                )));
            }
            break;
        }
    }
    Ok(())
}

/// Returns whether `cell` is neither a domain nor a glob, which no heading looks like.
fn may_be_heading(cell: &[u8]) -> bool {
    cell.contains(&b' ') || !cell.iter().any(|byte| b".*?".contains(byte))
}

/// Returns whether `cell` is only words, unlike a pattern such as `*brand*`.
fn is_words(cell: &str) -> bool {
    cell.bytes().all(|byte| byte.is_ascii_alphabetic() || matches!(byte, b' ' | b'_'))
}
