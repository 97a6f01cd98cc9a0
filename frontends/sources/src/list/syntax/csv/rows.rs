//! Parses lines into rows of cells.
//!
//! The parser is fed one line at a time. That way a row keeps its text and line number, and a
//! stray quote, which would swallow the rows after it, is an error.

use std::io::{self, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};

use crate::list::chunks::CHUNK_LEN;
use crate::list::clean;
use crate::list::fault::Fault;
use crate::list::lines::{Line, Lines};

pub(super) struct Row<'a> {
    /// All the lines of the row, with the number of the first.
    pub(super) line: Line<'a>,
    pub(super) cells: &'a ByteRecord,
}

impl Row<'_> {
    pub(super) fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| clean::trim(cell).is_empty())
    }

    pub(super) fn is_comment(&self) -> bool {
        is_comment(self.line.text)
    }
}

/// A `#` alone does not make a comment: a row may start with `#1` or `#N/A`.
fn is_comment(line: &[u8]) -> bool {
    matches!(line, [b'#'] | [b'#', b' ' | b'#', ..]) || clean::is_fence(line)
}

pub(super) struct Rows<'a> {
    parser: Reader<LineFeeder<'a>>,
    cells: ByteRecord,
}

impl<'a> Rows<'a> {
    pub(super) fn new(lines: Lines<'a>, separator: u8) -> Self {
        let feeder = LineFeeder {
            lines,
            separator,
            row: RowText::default(),
            buffer: Vec::new(),
            position: 0,
            fault: None,
        };
        let parser = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(feeder);
        Self { parser, cells: ByteRecord::new() }
    }

    pub(super) fn next(&mut self) -> Result<Option<Row<'_>>, Fault> {
        self.parser.get_mut().row.text.clear();
        let found = self.parser.read_byte_record(&mut self.cells).map_err(io::Error::from)?;
        let feeder = self.parser.get_mut();
        if let Some(fault) = feeder.fault.take() {
            return Err(fault);
        }
        let RowText { number, ref text, too_long } = feeder.row;
        Ok(found.then_some(Row { line: Line { number, text, too_long }, cells: &self.cells }))
    }
}

/// The lines of the current row as the file has them, joined by line feeds.
#[derive(Default)]
struct RowText {
    number: u64,
    text: Vec<u8>,
    too_long: bool,
}

/// Gives the CSV parser one line each time that it asks for input.
struct LineFeeder<'a> {
    lines: Lines<'a>,
    separator: u8,
    row: RowText,
    /// The current line, as the parser gets it.
    buffer: Vec<u8>,
    /// How much of `buffer` the parser has read.
    position: usize,
    /// Why the input ended early. The parser sees only an end of input.
    fault: Option<Fault>,
}

impl LineFeeder<'_> {
    fn load_line(&mut self) -> Result<(), Fault> {
        let row = &mut self.row;
        // The parser asks for a second line only from within quotes.
        let within_quotes = !row.text.is_empty();
        let next_line = self.lines.next()?;
        let line = if within_quotes {
            let Some(line) = next_line.filter(|&line| can_continue(row, line, self.separator))
            else {
                return Err(Fault::Unusable(format!(
                    "line {}: a quote is never closed",
                    row.number
                )));
            };
            row.text.push(b'\n');
            line
        } else {
            let Some(line) = next_line else { return Ok(()) };
            row.number = line.number;
            row.too_long = line.too_long;
            line
        };
        row.text.extend_from_slice(line.text);

        let text = clean::without_bom(line.text);
        if line.too_long || text.is_empty() {
            // The parser would skip an empty line and ask for another, so it gets a blank cell.
            self.buffer.push(b' ');
        } else if !within_quotes && is_comment(text) {
            // A stray quote in a comment must not open a cell.
            self.buffer.extend(text.iter().filter(|&&byte| byte != b'"'));
        } else {
            copy_without_padding(text, self.separator, &mut self.buffer);
        }
        self.buffer.push(b'\n');
        Ok(())
    }
}

impl Read for LineFeeder<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.position == self.buffer.len() && self.fault.is_none() {
            self.buffer.clear();
            self.position = 0;
            self.fault = self.load_line().err();
        }
        let len = (&self.buffer[self.position..]).read(out)?;
        self.position += len;
        Ok(len)
    }
}

/// Returns whether `line` can be the next line of a quoted cell. If it closes the quote, the cell
/// must end there.
fn can_continue(row: &RowText, line: Line<'_>, separator: u8) -> bool {
    if line.too_long || row.text.len() + line.text.len() >= CHUNK_LEN {
        return false;
    }
    let mut rest = line.text;
    while let Some(quote) = memchr::memchr(b'"', rest) {
        match &rest[quote + 1..] {
            [b'"', after_escape @ ..] => rest = after_escape,
            after => {
                let next = after.iter().find(|&&byte| byte != b' ');
                return next.is_none_or(|&byte| byte == separator);
            }
        }
    }
    true
}

/// Drops the spaces before a cell's opening quote, as in `1, "a, b"`, where the parser would take
/// the quote for text.
fn copy_without_padding(text: &[u8], separator: u8, out: &mut Vec<u8>) {
    let mut copied = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        let padding = text[..quote].iter().rev().take_while(|&&byte| byte == b' ').count();
        let padding_start = quote - padding;
        let starts_cell = || padding_start == 0 || text[padding_start - 1] == separator;
        if padding > 0 && starts_cell() {
            out.extend_from_slice(&text[copied..padding_start]);
            copied = quote;
        }
    }
    out.extend_from_slice(&text[copied..]);
}
