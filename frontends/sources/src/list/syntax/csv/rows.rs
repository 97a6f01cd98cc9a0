//! From lines to rows of cells.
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
    /// All the lines of the row, under the number of the first.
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
    parser: Reader<Feed<'a>>,
    cells: ByteRecord,
}

impl<'a> Rows<'a> {
    pub(super) fn new(lines: Lines<'a>, separator: u8) -> Self {
        let feed = Feed {
            lines,
            separator,
            row: RowText::default(),
            unread: Vec::new(),
            at: 0,
            fault: None,
        };
        let parser = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(feed);
        Self { parser, cells: ByteRecord::new() }
    }

    pub(super) fn next(&mut self) -> Result<Option<Row<'_>>, Fault> {
        self.parser.get_mut().row.text.clear();
        let found = self.parser.read_byte_record(&mut self.cells).map_err(io::Error::from)?;
        let feed = self.parser.get_mut();
        if let Some(fault) = feed.fault.take() {
            return Err(fault);
        }
        let RowText { number, ref text, too_long } = feed.row;
        Ok(found.then_some(Row { line: Line { number, text, too_long }, cells: &self.cells }))
    }
}

#[derive(Default)]
struct RowText {
    number: u64,
    text: Vec<u8>,
    too_long: bool,
}

struct Feed<'a> {
    lines: Lines<'a>,
    separator: u8,
    row: RowText,
    /// The current line as the parser gets it, and how much of it has been read.
    unread: Vec<u8>,
    at: usize,
    /// Why the input ended early.
    fault: Option<Fault>,
}

impl Feed<'_> {
    fn load_line(&mut self) -> Result<(), Fault> {
        let row = &mut self.row;
        // The parser asks for a second line only from within quotes.
        let within_quotes = !row.text.is_empty();
        let line = match self.lines.next()? {
            None if !within_quotes => return Ok(()),
            Some(line) if !within_quotes => {
                (row.number, row.too_long) = (line.number, line.too_long);
                line
            }
            Some(line) if can_continue(row, line, self.separator) => {
                row.text.push(b'\n');
                line
            }
            _ => {
                return Err(Fault::Unusable(format!(
                    "line {}: a quote is never closed",
                    row.number
                )));
            }
        };
        row.text.extend_from_slice(line.text);

        let text = clean::without_bom(line.text);
        if line.too_long || text.is_empty() {
            self.unread.push(b' ');
        } else if !within_quotes && is_comment(text) {
            self.unread.extend(text.iter().filter(|&&byte| byte != b'"'));
        } else {
            copy_without_padding(text, self.separator, &mut self.unread);
        }
        self.unread.push(b'\n');
        Ok(())
    }
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at == self.unread.len() && self.fault.is_none() {
            self.unread.clear();
            self.at = 0;
            self.fault = self.load_line().err();
        }
        let len = (&self.unread[self.at..]).read(buffer)?;
        self.at += len;
        Ok(len)
    }
}

/// Whether `line` can be more of a quoted cell: if it closes the quote, the cell ends there.
fn can_continue(row: &RowText, line: Line<'_>, separator: u8) -> bool {
    if line.too_long || row.text.len() + line.text.len() >= CHUNK_LEN {
        return false;
    }
    let mut rest = line.text;
    while let Some(quote) = memchr::memchr(b'"', rest) {
        match &rest[quote + 1..] {
            [b'"', after_escape @ ..] => rest = after_escape,
            after => return after.iter().find(|&&it| it != b' ').is_none_or(|&it| it == separator),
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
        let before = quote - padding;
        if padding > 0 && text[..before].last().is_none_or(|&byte| byte == separator) {
            out.extend_from_slice(&text[copied..before]);
            copied = quote;
        }
    }
    out.extend_from_slice(&text[copied..]);
}
