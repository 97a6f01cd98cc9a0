//! Works out a table's separator, header and column of names from its first rows.

use std::borrow::Cow;
use std::collections::BTreeMap;

use csv::ByteRecord;

use super::SEPARATORS;
use super::rows::Rows;
use crate::list::choice::{self, Candidate, Choice};
use crate::list::fault::Fault;
use crate::list::lines::Head;
use crate::list::{Column, clean};

/// How far down a header is looked for, once a name has been seen above it.
const MAX_TITLE_ROWS: usize = 30;
/// As many as a spreadsheet has. Later ones can still be asked for by number.
const MAX_COLUMNS: usize = 16_384;

pub(super) struct Layout {
    pub(super) separator: u8,
    /// The index of the column of names.
    pub(super) column: usize,
    /// That column, if it was chosen over others.
    pub(super) contested: Option<Column>,
    /// The first line below the titles and the header.
    pub(super) data_from: u64,
    heading: Option<String>,
}

impl Layout {
    /// The layout of the table that starts with `head`.
    pub(super) fn find(head: &Head, wanted: Option<&Column>) -> Result<Self, Fault> {
        let wanted_heading = wanted.filter(|it| it.index().is_none()).map(|it| it.0.to_lowercase());
        let table = Table::sample(head, wanted_heading);
        if table.rows.is_empty() {
            // Reading on shows why: the file is blank, or its first quote is never closed.
            let separator = table.separator;
            let column = wanted.and_then(Column::index).unwrap_or(0);
            return Ok(Self { separator, column, contested: None, data_from: 0, heading: None });
        }
        let (top, body) = table.rows.split_at(table.body_start());
        let candidates = table.candidates(top, body);
        let Choice { index: column, contested } = match wanted {
            Some(wanted) => Choice { index: locate(wanted, &candidates)?, contested: None },
            None => choice::choose(&candidates, "column")?,
        };
        let header = table.header(top, column);
        Ok(Self {
            separator: table.separator,
            column,
            contested,
            data_from: header.map_or(0, |header| table.data_from(header, column)),
            heading: header
                .map(|header| header.cell(column).into_owned())
                .filter(|it| !it.is_empty()),
        })
    }

    /// Whether `cell` is the column's heading, which comes again where files were joined.
    pub(super) fn is_heading(&self, cell: &[u8]) -> bool {
        self.heading.as_ref().is_some_and(|heading| heading.as_bytes().eq_ignore_ascii_case(cell))
    }
}

fn locate(wanted: &Column, candidates: &[Candidate]) -> Result<usize, Fault> {
    let absent = || choice::absent(wanted, candidates, "column");
    if let Some(index) = wanted.index() {
        let may_exist = index < candidates.len() || candidates.len() == MAX_COLUMNS;
        return if may_exist { Ok(index) } else { Err(absent()) };
    }
    let heading = wanted.0.to_lowercase();
    let mut matches =
        (0..candidates.len()).filter(|&at| candidates[at].label.to_lowercase() == heading);
    match (matches.next(), matches.next()) {
        (Some(index), None) => Ok(index),
        (Some(one), Some(other)) => Err(Fault::Unusable(format!(
            "columns {} and {} have the same heading; choose the column by its number",
            one + 1,
            other + 1,
        ))),
        (None, _) => Err(absent()),
    }
}

/// The first rows under one separator, without the blank ones.
struct Table {
    separator: u8,
    rows: Vec<SampleRow>,
    /// In lower case.
    wanted_heading: Option<String>,
}

struct SampleRow {
    line: u64,
    cells: ByteRecord,
    /// How many cells are not empty.
    width: usize,
    is_comment: bool,
    has_name: bool,
}

impl SampleRow {
    fn cell(&self, column: usize) -> Cow<'_, str> {
        let cell = self.cells.get(column).unwrap_or_default();
        // Some publishers comment their header out.
        let cell = cell.strip_prefix(b"# ").filter(|_| self.is_comment).unwrap_or(cell);
        String::from_utf8_lossy(clean::trim(cell))
    }

    fn holds_name(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(choice::holds_name)
    }

    fn filled(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.cells.len()).map(|column| self.cell(column)).filter(|cell| !cell.is_empty())
    }
}

impl Table {
    fn sample(head: &Head, wanted_heading: Option<String>) -> Self {
        let parse = |separator| Self::parse(head, separator, wanted_heading.clone());
        if let Some(separator) = head.texts().next().and_then(declared_separator) {
            return parse(separator);
        }
        let [comma, others @ ..] = SEPARATORS.map(parse);
        others
            .into_iter()
            .fold(comma, |best, next| if next.fit() > best.fit() { next } else { best })
    }

    fn parse(head: &Head, separator: u8, wanted_heading: Option<String>) -> Self {
        let mut table = Self { separator, rows: Vec::new(), wanted_heading };
        let mut rows = Rows::new(head.lines(), separator);
        // The head may end within quotes. If the file does too, the real read will say so.
        while let Ok(Some(row)) = rows.next() {
            let width = row.cells.iter().filter(|cell| !clean::trim(cell).is_empty()).count();
            if width == 0 {
                continue;
            }
            let is_comment = row.is_comment();
            let has_name = !is_comment && row.cells.iter().any(choice::holds_name);
            // A clone would copy the room left by the longest row so far.
            let line = row.line.number;
            let cells = row.cells.iter().collect();
            table.rows.push(SampleRow { line, cells, width, is_comment, has_name });
        }
        table.unmask_header();
        table
    }

    /// Headings such as `dns.qry.name` pass for names. Unless a plain header says otherwise, the
    /// first row with a sure sign of a header is one all the same.
    fn unmask_header(&mut self) {
        let has_sure_sign = |&index: &usize| {
            let row = &self.rows[index];
            let next = self.rows.get(index + 1);
            (0..row.cells.len()).any(|column| {
                let cell = row.cell(column);
                let heads_name = || next.is_some_and(|next| next.holds_name(column));
                self.is_wanted(&cell)
                    || choice::is_dotted_heading(&cell)
                    || choice::is_known_heading(&cell) && heads_name()
            })
        };
        let headers = (0..self.rows.len().min(MAX_TITLE_ROWS)).filter(has_sure_sign);
        if let Some(index) = headers.min_by_key(|&index| self.rows[index].has_name) {
            self.rows[index].has_name = false;
        }
    }

    /// How well the separator suits: by rows with a name, then by rows of one width.
    fn fit(&self) -> (usize, usize, Option<usize>) {
        let named = self.rows.iter().filter(|row| row.has_name).count();
        let mut widths = BTreeMap::<usize, usize>::new();
        for row in self.rows.iter().filter(|row| row.has_name || named == 0) {
            *widths.entry(row.cells.len()).or_default() += 1;
        }
        let regular = widths.range(2..).map(|(_, &rows)| rows).max().unwrap_or(0);
        // At a tie, the separator that is less likely to be within a cell.
        let rarity = SEPARATORS.iter().position(|&it| it == self.separator).filter(|_| regular > 0);
        (named, regular, rarity)
    }

    fn is_wanted(&self, heading: &str) -> bool {
        self.wanted_heading.as_ref().is_some_and(|wanted| *wanted == heading.to_lowercase())
    }

    fn is_heading(&self, cell: &str) -> bool {
        self.is_wanted(cell) || choice::is_known_heading(cell) || choice::is_dotted_heading(cell)
    }

    /// The index of the first row with a name that has no header still to come.
    fn body_start(&self) -> usize {
        let mut widest = 0;
        let mut below_name = false;
        let header = self.rows.iter().take(MAX_TITLE_ROWS).position(|row| {
            let outgrows_titles = row.width > widest.max(1)
                && !row.is_comment
                && row.filled().all(|cell| cell.starts_with(char::is_alphabetic));
            widest = widest.max(row.width);
            below_name |= row.has_name;
            let may_head = !(row.has_name || row.is_comment && below_name);
            may_head && (outgrows_titles || row.filled().any(|cell| self.is_heading(&cell)))
        });
        let from = header.unwrap_or(0);
        let first_name = self.rows[from..].iter().position(|row| row.has_name);
        first_name
            .map(|offset| from + offset)
            .unwrap_or_else(|| self.rows.iter().position(|row| row.has_name).unwrap_or(from + 1))
    }

    fn candidates(&self, top: &[SampleRow], body: &[SampleRow]) -> Vec<Candidate> {
        let width = self.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let mut candidates: Vec<_> = (0..width.min(MAX_COLUMNS))
            .map(|column| {
                let heading = self.header(top, column).map(|header| header.cell(column));
                let heading = heading.filter(|heading| !heading.is_empty());
                Candidate::new(heading.map_or_else(|| (column + 1).to_string(), Cow::into_owned))
            })
            .collect();
        for row in body.iter().filter(|row| !row.is_comment) {
            candidates.iter_mut().zip(&row.cells).for_each(|(column, cell)| column.observe(cell));
        }
        candidates
    }

    /// The row of `top` that heads `column`: the last with a heading we know, or else the first of
    /// the widest, since titles are narrow and what follows may be data that is not a name.
    fn header<'a>(&self, top: &'a [SampleRow], column: usize) -> Option<&'a SampleRow> {
        let rows = || top.iter().filter(|row| !row.has_name).rev();
        rows()
            .find(|row| self.is_wanted(&row.cell(column)))
            .or_else(|| rows().find(|row| self.is_heading(&row.cell(column))))
            .or_else(|| {
                let may_head = |row: &&SampleRow| !row.cell(column).contains(['.', ':', '@']);
                rows().filter(may_head).max_by_key(|row| row.width)
            })
    }

    /// The line from which rows are data. Sorting or joining files can leave a header among them.
    fn data_from(&self, header: &SampleRow, column: usize) -> u64 {
        let (above, rest) =
            self.rows.split_at(self.rows.partition_point(|row| row.line < header.line));
        let is_numbered = |row: &SampleRow| row.cell(0).starts_with(char::is_numeric);
        let is_like_data = |row: &&SampleRow| {
            let is_label = row.cell(0).ends_with(':')
                || column > 0 && !is_numbered(row) && rest.get(1).is_some_and(is_numbered);
            row.cells.len() == header.cells.len()
                && row.width >= header.width.min(2)
                && !is_label
                && row.holds_name(column)
        };
        let adjoins_header = above.last().is_some_and(|row| row.line + 1 == header.line);
        let first = above.iter().find(is_like_data).filter(|_| adjoins_header);
        first.map_or(header.line + 1, |row| row.line)
    }
}

/// The separator that a first line such as `sep=;` tells Excel to use.
fn declared_separator(line: &[u8]) -> Option<u8> {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let (key, value) = line.split_at_checked(4)?;
    let separator = value.first().filter(|it| it.is_ascii_punctuation() || **it == b'\t')?;
    key.eq_ignore_ascii_case(b"sep=").then_some(*separator)
}
