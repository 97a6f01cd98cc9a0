//! The first rows of a table, and the heuristics that tell its titles, header and data apart.

use std::borrow::Cow;
use std::collections::BTreeMap;

use csv::ByteRecord;

use super::SEPARATORS;
use super::rows::Rows;
use crate::list::choice::{self, Candidate};
use crate::list::lines::Head;
use crate::list::{clean, heading};

/// How far down a header is looked for, once a name has been seen above it.
const MAX_TITLE_ROWS: usize = 30;
/// This is as many columns as a spreadsheet has. Later ones can still be asked for by number.
pub(super) const MAX_COLUMNS: usize = 16_384;

/// The first rows of a file under one separator, without the blank ones.
pub(super) struct Sample<'a> {
    pub(super) separator: u8,
    rows: Vec<SampleRow>,
    /// The heading that the caller asked for, in lower case.
    wanted_heading: Option<&'a str>,
}

pub(super) struct SampleRow {
    line: u64,
    cells: ByteRecord,
    /// The number of cells that are not empty.
    width: usize,
    is_comment: bool,
    has_name: bool,
}

/// How well a separator suits a file. Greater is better, and the fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    rows_with_name: usize,
    /// The most rows that have the same number of cells, which must be two or more.
    regular_rows: usize,
    /// Breaks a tie in favour of the separator that is less likely to occur within a cell.
    rarity: Option<usize>,
}

impl SampleRow {
    /// Returns the text of a cell, unless it is empty.
    pub(super) fn heading(&self, column: usize) -> Option<String> {
        let cell = self.cell(column);
        (!cell.is_empty()).then(|| cell.into_owned())
    }

    fn cell(&self, column: usize) -> Cow<'_, str> {
        let mut cell = self.cells.get(column).unwrap_or_default();
        // Some publishers comment their header out.
        if self.is_comment {
            cell = cell.strip_prefix(b"# ").unwrap_or(cell);
        }
        String::from_utf8_lossy(clean::trim(cell))
    }

    fn holds_name(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(choice::holds_name)
    }

    fn filled_cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.cells.len()).map(|column| self.cell(column)).filter(|cell| !cell.is_empty())
    }

    fn is_numbered(&self) -> bool {
        self.cell(0).starts_with(char::is_numeric)
    }
}

impl<'a> Sample<'a> {
    /// Parses `head` with the separator that it declares, or else with the one that suits it best.
    pub(super) fn take(head: &Head, wanted_heading: Option<&'a str>) -> Self {
        if let Some(separator) = head.texts().next().and_then(declared_separator) {
            return Self::parse(head, separator, wanted_heading);
        }
        let mut best = Self::parse(head, SEPARATORS[0], wanted_heading);
        for &separator in &SEPARATORS[1..] {
            let sample = Self::parse(head, separator, wanted_heading);
            if sample.fit() > best.fit() {
                best = sample;
            }
        }
        best
    }

    fn parse(head: &Head, separator: u8, wanted_heading: Option<&'a str>) -> Self {
        let mut sample = Self { separator, rows: Vec::new(), wanted_heading };
        let mut rows = Rows::new(head.lines(), separator);
        // An error is ignored, since the head may end within quotes. If the file does too, the real
        // read will say so.
        while let Ok(Some(row)) = rows.next() {
            let width = row.cells.iter().filter(|cell| !clean::trim(cell).is_empty()).count();
            if width == 0 {
                continue;
            }
            let is_comment = row.is_comment();
            sample.rows.push(SampleRow {
                line: row.line.number,
                // A clone would also copy the spare capacity that the longest row so far has left.
                cells: row.cells.iter().collect(),
                width,
                is_comment,
                has_name: !is_comment && row.cells.iter().any(choice::holds_name),
            });
        }
        sample.mark_header_that_looks_like_names();
        sample
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Headings such as `dns.qry.name` pass for names. So the first row with a sure sign of a
    /// header is marked as having no name, unless there is a plain header, which has the sign and
    /// no name anyway.
    fn mark_header_that_looks_like_names(&mut self) {
        let searched = self.rows.len().min(MAX_TITLE_ROWS);
        let headers: Vec<usize> =
            (0..searched).filter(|&index| self.has_sign_of_header(index)).collect();
        let has_plain_header = headers.iter().any(|&index| !self.rows[index].has_name);
        if !has_plain_header && let Some(&first) = headers.first() {
            self.rows[first].has_name = false;
        }
    }

    fn has_sign_of_header(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let next_row = self.rows.get(index + 1);
        (0..row.cells.len()).any(|column| {
            let cell = row.cell(column);
            let is_above_name = || next_row.is_some_and(|next_row| next_row.holds_name(column));
            self.is_wanted(&cell)
                || heading::is_dotted(&cell)
                || (heading::is_known(&cell) && is_above_name())
        })
    }

    fn fit(&self) -> Fit {
        let rows_with_name = self.rows.iter().filter(|row| row.has_name).count();
        let mut rows_by_cell_count = BTreeMap::<usize, usize>::new();
        for row in &self.rows {
            // If no row has a name, all rows are counted.
            if (row.has_name || rows_with_name == 0) && row.cells.len() >= 2 {
                *rows_by_cell_count.entry(row.cells.len()).or_default() += 1;
            }
        }
        let regular_rows = rows_by_cell_count.into_values().max().unwrap_or(0);
        let rarity = match regular_rows {
            0 => None,
            _ => SEPARATORS.iter().position(|&separator| separator == self.separator),
        };
        Fit { rows_with_name, regular_rows, rarity }
    }

    fn is_wanted(&self, cell: &str) -> bool {
        self.wanted_heading.is_some_and(|wanted| wanted == cell.to_lowercase())
    }

    fn is_heading(&self, cell: &str) -> bool {
        self.is_wanted(cell) || heading::is_known(cell) || heading::is_dotted(cell)
    }

    /// Splits the rows into the top, which holds the titles and the header, and the body. The
    /// sample must not be empty.
    ///
    /// The body starts with the first name below the header, or else with the first name of all, or
    /// else right below the header.
    pub(super) fn split_above_body(&self) -> (&[SampleRow], &[SampleRow]) {
        let header = self.first_likely_header().unwrap_or(0);
        let first_name_from =
            |start| (start..self.rows.len()).find(|&index| self.rows[index].has_name);
        let body_start =
            first_name_from(header).or_else(|| first_name_from(0)).unwrap_or(header + 1);
        self.rows.split_at(body_start)
    }

    /// Returns the index of the first row that has a heading we know, or that is all words and
    /// wider than every row above it.
    fn first_likely_header(&self) -> Option<usize> {
        let mut widest = 1;
        let mut has_seen_name = false;
        for (index, row) in self.rows.iter().enumerate().take(MAX_TITLE_ROWS) {
            let is_wider_than_titles = row.width > widest;
            widest = widest.max(row.width);
            has_seen_name |= row.has_name;
            if row.has_name || (row.is_comment && has_seen_name) {
                continue;
            }
            let is_all_words = row.filled_cells().all(|cell| cell.starts_with(char::is_alphabetic));
            if (is_wider_than_titles && is_all_words && !row.is_comment)
                || row.filled_cells().any(|cell| self.is_heading(&cell))
            {
                return Some(index);
            }
        }
        None
    }

    /// Returns a candidate for each column, labelled from `top` and counted from `body`.
    pub(super) fn candidates(&self, top: &[SampleRow], body: &[SampleRow]) -> Vec<Candidate> {
        let columns = self.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let mut candidates = Vec::new();
        for column in 0..columns.min(MAX_COLUMNS) {
            let heading = self.header(top, column).and_then(|header| header.heading(column));
            let label = heading.unwrap_or_else(|| (column + 1).to_string());
            candidates.push(Candidate::new(label));
        }
        for row in body.iter().filter(|row| !row.is_comment) {
            for (candidate, cell) in candidates.iter_mut().zip(&row.cells) {
                candidate.observe(cell);
            }
        }
        candidates
    }

    /// Returns the row of `top` that heads `column`.
    ///
    /// That is the last row with the wanted heading, or else the last with a heading we know.
    /// Failing both, it is the first of the widest rows, since titles are narrow and the rows after
    /// the header may be data that is not a name.
    pub(super) fn header<'r>(&self, top: &'r [SampleRow], column: usize) -> Option<&'r SampleRow> {
        let upwards = || top.iter().rev().filter(|row| !row.has_name);
        if let Some(row) = upwards().find(|row| self.is_wanted(&row.cell(column))) {
            return Some(row);
        }
        if let Some(row) = upwards().find(|row| self.is_heading(&row.cell(column))) {
            return Some(row);
        }
        let looks_like_data = |row: &SampleRow| row.cell(column).contains(['.', ':', '@']);
        upwards().filter(|row| !looks_like_data(row)).max_by_key(|row| row.width)
    }

    /// Returns the number of the line from which rows are data. That is usually the line below
    /// `header`, but sorting or joining files can leave a header in the midst of the data.
    pub(super) fn first_data_line(&self, header: &SampleRow, column: usize) -> u64 {
        let below_header = header.line + 1;
        let header_index = self.rows.partition_point(|row| row.line < header.line);
        let above = &self.rows[..header_index];
        let adjoins_header = above.last().is_some_and(|row| row.line + 1 == header.line);
        if !adjoins_header {
            return below_header;
        }

        let is_data_numbered =
            column > 0 && self.rows.get(header_index + 1).is_some_and(SampleRow::is_numbered);
        for row in above {
            // A title such as `Target:,example.com` can have the shape of a row of data.
            let is_title = row.cell(0).ends_with(':') || (is_data_numbered && !row.is_numbered());
            let has_shape_of_data =
                row.cells.len() == header.cells.len() && row.width >= header.width.min(2);
            if has_shape_of_data && !is_title && row.holds_name(column) {
                return row.line;
            }
        }
        below_header
    }
}

/// Returns the separator that a first line such as `sep=;` tells Excel to use.
fn declared_separator(line: &[u8]) -> Option<u8> {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let (key, value) = line.split_at_checked(4)?;
    let &separator = value.first()?;
    let is_plausible = separator.is_ascii_punctuation() || separator == b'\t';
    (key.eq_ignore_ascii_case(b"sep=") && is_plausible).then_some(separator)
}
