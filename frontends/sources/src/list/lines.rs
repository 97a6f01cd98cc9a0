//! From chunks to numbered lines, with a look at the first ones before any is read for good.

use std::ops::Range;
use std::{mem, slice};

use memchr::memchr2;

use super::chunks::{CHUNK_LEN, Chunks};
use super::fault::Fault;

const HEAD_LINES: usize = 1000;
/// How much is kept of a line that is too long.
const EXCERPT_LEN: usize = 256;

/// A line that is not empty, without its LF, CRLF or CR.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: u64,
    pub(super) text: &'a [u8],
    /// If so, `text` is only the start.
    pub(super) too_long: bool,
}

/// Finds the lines in chunks.
pub(super) struct Splitter {
    chunks: Chunks,
    chunk: Vec<u8>,
    at: usize,
    number: u64,
    after_cr: bool,
    within_long_line: bool,
}

impl Splitter {
    pub(super) fn new(chunks: Chunks) -> Self {
        let chunk = Vec::new();
        Self { chunks, chunk, at: 0, number: 0, after_cr: false, within_long_line: false }
    }

    #[inline(always)]
    fn next(&mut self) -> Result<Option<Line<'_>>, Fault> {
        while let Some(Range { start, end }) = self.next_piece()? {
            let too_long = end - start == CHUNK_LEN;
            if mem::replace(&mut self.within_long_line, too_long) {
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

    /// What lies before the next line end, or before the end of the chunk.
    #[inline(always)]
    fn next_piece(&mut self) -> Result<Option<Range<usize>>, Fault> {
        loop {
            let start = self.at;
            let Some(&first) = self.chunk.get(start) else {
                if self.next_chunk()? {
                    continue;
                }
                return Ok(None);
            };
            if mem::take(&mut self.after_cr) && first == b'\n' {
                self.at += 1;
                continue;
            }
            let rest = &self.chunk[start..];
            let len = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            self.after_cr = rest.get(len) == Some(&b'\r');
            self.at += len + 1;
            return Ok(Some(start..start + len));
        }
    }

    #[cold]
    fn next_chunk(&mut self) -> Result<bool, Fault> {
        let next = self.chunks.exchange(mem::take(&mut self.chunk))?;
        self.at = 0;
        Ok(next.map(|chunk| self.chunk = chunk).is_some())
    }
}

/// The first lines of a file: the evidence for its format and layout.
pub(super) struct Head(Vec<SavedLine>);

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
        Ok(Self(lines))
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|line| &*line.text)
    }

    /// These lines alone.
    pub(super) fn lines(&self) -> Lines<'_> {
        Lines { head: self.0.iter(), rest: None }
    }

    /// The whole file.
    pub(super) fn followed_by(&self, rest: Splitter) -> Lines<'_> {
        Lines { head: self.0.iter(), rest: Some(rest) }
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
        if let Some(&SavedLine { number, ref text, too_long }) = self.head.next() {
            return Ok(Some(Line { number, text, too_long }));
        }
        match &mut self.rest {
            Some(rest) => rest.next(),
            None => Ok(None),
        }
    }
}
