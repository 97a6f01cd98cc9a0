//! Lines into one gzip member, compressed on several threads. Some readers stop after a first member.

use alloc::vec::Vec;
use std::io::Write;

use dpk::dump::DumpKind;
use dpk::source::SourceId;
use dpk::{Hasher, Result};
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

use super::File;
use crate::machinery::pipeline::Pipeline;
use crate::machinery::workspace::Pieces;
use crate::{Spool, Workspace};

/// Deflate, no name and no time, the best compression, no particular system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 2, 255];
/// A last block with nothing in it.
const END_OF_STREAM: [u8; 2] = [3, 0];
const PIECE_BYTES: usize = 1 << 20;

pub(super) struct GzipLines {
    text: Vec<u8>,
    lines: u64,
    crc: Crc,
    deflating: Pipeline<Vec<u8>>,
    hasher: Hasher,
    out: Pieces,
}

impl GzipLines {
    pub(super) fn new(workspace: &Workspace) -> Result<Self> {
        let deflating = Pipeline::new(workspace.thread_count());
        let out = Pieces::new(workspace.clone());
        let (text, lines, crc, hasher) = Default::default();
        let mut file = Self { text, lines, crc, deflating, hasher, out };
        file.write(&HEADER).map(|()| file)
    }

    #[inline]
    pub(super) fn push(&mut self, line: &[u8]) -> Result<()> {
        self.text.extend_from_slice(line);
        self.text.push(b'\n');
        self.lines += 1;
        if self.text.len() >= PIECE_BYTES { self.deflate() } else { Ok(()) }
    }

    pub(super) fn finish(mut self, kind: DumpKind, source: Option<SourceId>) -> Result<File> {
        self.deflate()?;
        while let Some(piece) = self.deflating.next()? {
            self.write(&piece)?;
        }
        self.write(
            &[&END_OF_STREAM[..], &self.crc.sum().to_le_bytes(), &self.crc.amount().to_le_bytes()]
                .concat(),
        )?;
        let blob = self.hasher.finish();
        Ok(File { kind, source, lines: self.lines, blob, content: self.out.seal(blob)? })
    }

    fn deflate(&mut self) -> Result<()> {
        let text = core::mem::take(&mut self.text);
        self.crc.update(&text);
        // A flush ends on a byte, and leaves the stream open for the next piece.
        let done = self.deflating.submit(move || {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
            encoder.write_all(&text)?;
            encoder.flush()?;
            Ok(core::mem::take(encoder.get_mut()))
        })?;
        self.write(&done.unwrap_or_default())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.out.append(bytes)
    }
}
