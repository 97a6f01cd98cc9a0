//! Splits chunks into numbered lines. The first lines are saved, so that they can be inspected
//! before the file is parsed.

use std::ops::Range;
use std::{mem, slice};

use memchr::memchr2;

use super::chunks::{CHUNK_LEN, Chunks};
use super::fault::Fault;

const HEAD_LINES: usize = 1000;
/// How many bytes are kept of a line that is too long.
const EXCERPT_LEN: usize = 256;

/// A line that is not empty, without its LF, CRLF or CR.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: u64,
    pub(super) text: &'a [u8],
    /// Whether the line is too long, in which case `text` is only its start.
    pub(super) too_long: bool,
}

/// Finds the lines in chunks.
pub(super) struct Splitter {
    chunks: Chunks,
    chunk: Vec<u8>,
    /// Where in `chunk` the next line starts.
    position: usize,
    /// The number of the last line that was found.
    number: u64,
    /// Whether the last line ended in CR, so that an LF after it is part of the same line end.
    after_cr: bool,
    /// Whether the next piece is the rest of a line that was too long.
    within_long_line: bool,
}

impl Splitter {
    pub(super) fn new(chunks: Chunks) -> Self {
        Self {
            chunks,
            chunk: Vec::new(),
            position: 0,
            number: 0,
            after_cr: false,
            within_long_line: false,
        }
    }

    #[inline(always)]
    fn next(&mut self) -> Result<Option<Line<'_>>, Fault> {
        while let Some(Range { start, end }) = self.next_piece()? {
            let too_long = end - start == CHUNK_LEN;
            let continues_long_line = mem::replace(&mut self.within_long_line, too_long);
            if continues_long_line {
                continue;
            }
            self.number += 1;
            if start < end {
                let end = if too_long { EXCERPT_LEN } else { end };
                let text = &self.chunk[start..end];
                return Ok(Some(Line { number: self.number, text, too_long }));
            }
        }
        Ok(None)
    }

    /// Returns the range of `chunk` up to the next line end, or up to the end of the chunk.
    #[inline(always)]
    fn next_piece(&mut self) -> Result<Option<Range<usize>>, Fault> {
        loop {
            let start = self.position;
            let Some(&first) = self.chunk.get(start) else {
                if self.next_chunk()? {
                    continue;
                }
                return Ok(None);
            };
            let after_cr = mem::take(&mut self.after_cr);
            if after_cr && first == b'\n' {
                self.position += 1;
                continue;
            }
            let rest = &self.chunk[start..];
            let len = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            self.after_cr = rest.get(len) == Some(&b'\r');
            self.position += len + 1;
            return Ok(Some(start..start + len));
        }
    }

    /// Moves on to the next chunk, and returns whether there was one.
    #[cold]
    fn next_chunk(&mut self) -> Result<bool, Fault> {
        let spent = mem::take(&mut self.chunk);
        self.position = 0;
        let Some(chunk) = self.chunks.exchange(spent)? else { return Ok(false) };
        self.chunk = chunk;
        Ok(true)
    }
}

/// The first lines of a file, from which its format and layout are worked out.
pub(super) struct Head {
    lines: Vec<SavedLine>,
}

struct SavedLine {
    number: u64,
    text: Box<[u8]>,
    too_long: bool,
}

impl Head {
    pub(super) fn take(splitter: &mut Splitter) -> Result<Self, Fault> {
        let mut lines = Vec::new();
        let mut len = 0;
        while lines.len() < HEAD_LINES && len < CHUNK_LEN {
            let Some(Line { number, text, too_long }) = splitter.next()? else { break };
            len += text.len();
            lines.push(SavedLine { number, text: text.into(), too_long });
        }
        Ok(Self { lines })
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.lines.iter().map(|line| &*line.text)
    }

    /// Returns a cursor over the head alone.
    pub(super) fn lines(&self) -> Lines<'_> {
        Lines { head: self.lines.iter(), rest: None }
    }

    /// Returns a cursor over the whole file.
    pub(super) fn followed_by(&self, rest: Splitter) -> Lines<'_> {
        Lines { head: self.lines.iter(), rest: Some(rest) }
    }
}

/// A cursor that lends one line at a time.
pub(super) struct Lines<'a> {
    head: slice::Iter<'a, SavedLine>,
    rest: Option<Splitter>,
}

impl Lines<'_> {
    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<Option<Line<'_>>, Fault> {
        if let Some(saved) = self.head.next() {
            return Ok(Some(Line {
                number: saved.number,
                text: &saved.text,
                too_long: saved.too_long,
            }));
        }
        match &mut self.rest {
            Some(rest) => rest.next(),
            None => Ok(None),
        }
    }
}
