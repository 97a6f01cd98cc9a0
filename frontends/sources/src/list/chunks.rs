//! From a file's bytes to large buffers of whole lines, on a thread of their own.

use std::io::{self, BufReader, Read};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use memchr::memrchr2;

use super::fault::Fault;

/// The size of a buffer, and so the length from which a line is too long.
pub(super) const CHUNK_LEN: usize = 1 << 20;
const BUFFERS: usize = 4;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const GZIP_READ_LEN: usize = 128 << 10;

/// Files that are mistaken for lists: a signature, its offset, and what it marks. Some hold
/// stretches of plain text, so reading on would give a part of their names.
const CONTAINERS: &[(&[u8], usize, &str)] = &[
    (b"PK\x03\x04", 0, "a zip archive or a workbook; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", 0, "an Office document; save it as CSV"),
    (b"ustar\0", 257, "a tar archive; unpack it first"),
    (b"ustar  \0", 257, "a tar archive; unpack it first"),
    (b"7z\xbc\xaf", 0, "a 7z archive; unpack it first"),
    (b"\x28\xb5\x2f\xfd", 0, "compressed with zstd; pipe it through zstd -dc"),
    (b"\xfd7zXZ\0", 0, "compressed with xz; pipe it through xz -dc"),
    (b"1AY&SY", 4, "compressed with bzip2; pipe it through bzip2 -dc"),
    (GZIP_MAGIC, 0, "gzipped twice; pipe it through gzip -dc"),
];

/// The text of a file in pieces. Each ends a line or the file, or else is [`CHUNK_LEN`] bytes of
/// one line. Dropping this stops the thread once it has filled its current buffer.
pub(super) struct Chunks {
    filled: Receiver<Result<Vec<u8>, Fault>>,
    spent: Sender<Vec<u8>>,
}

impl Chunks {
    pub(super) fn spawn<'scope>(
        scope: &'scope Scope<'scope, '_>,
        input: impl Read + Send + 'scope,
    ) -> io::Result<Self> {
        let (to_reader, filled) = channel();
        let (spent, from_reader) = channel();
        thread::Builder::new().name("dpk-list".into()).spawn_scoped(scope, move || {
            // The reader's first exchange brings the last buffer into circulation.
            let fresh = (1..BUFFERS).map(|_| vec![0; CHUNK_LEN]);
            let send = |chunk| to_reader.send(Ok(chunk)).is_ok();
            if let Err(fault) = decode(input, fresh.chain(from_reader), send) {
                // If the reader has gone, it has an error of its own.
                to_reader.send(Err(fault)).ok();
            }
        })?;
        Ok(Self { filled, spent })
    }

    /// Trades a chunk that has been read for the next one.
    pub(super) fn exchange(&mut self, spent: Vec<u8>) -> Result<Option<Vec<u8>>, Fault> {
        // After the last chunk, nobody takes buffers back.
        self.spent.send(spent).ok();
        self.filled.recv().ok().transpose()
    }
}

fn decode(
    mut input: impl Read,
    buffers: impl Iterator<Item = Vec<u8>>,
    send: impl FnMut(Vec<u8>) -> bool,
) -> Result<(), Fault> {
    let mut magic = Vec::new();
    input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
    let input = magic.as_slice().chain(input);
    if magic != GZIP_MAGIC {
        return cut_into_chunks(input, buffers, send);
    }
    let inflated = MultiGzDecoder::new(BufReader::with_capacity(GZIP_READ_LEN, input));
    cut_into_chunks(inflated, buffers, send).map_err(blame_gzip)
}

fn blame_gzip(fault: Fault) -> Fault {
    let Fault::Io(error) = &fault else { return fault };
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            Fault::Undecodable("the gzip data is cut short; fetch or copy the file again".into())
        }
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            Fault::Undecodable(format!("the gzip data is damaged ({error})"))
        }
        _ => fault,
    }
}

fn cut_into_chunks(
    bytes: impl Read,
    buffers: impl Iterator<Item = Vec<u8>>,
    mut send: impl FnMut(Vec<u8>) -> bool,
) -> Result<(), Fault> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let mut unfinished_line = Vec::new();
    for (nth, mut chunk) in buffers.enumerate() {
        chunk.resize(CHUNK_LEN, 0);
        let (carried, room) = chunk.split_at_mut(unfinished_line.len());
        carried.copy_from_slice(&unfinished_line);
        let len = carried.len() + fill(&mut text, room)?;
        if nth == 0 {
            refuse_containers(&chunk[..len])?;
        }
        let is_last = len < CHUNK_LEN;
        let end = match memrchr2(b'\n', b'\r', &chunk[..len]) {
            Some(line_end) if !is_last => line_end + 1,
            _ => len,
        };
        unfinished_line.clear();
        unfinished_line.extend_from_slice(&chunk[end..len]);
        chunk.truncate(end);
        if !send(chunk) || is_last {
            break;
        }
    }
    Ok(())
}

/// Reads until `buffer` is full or the input ends.
fn fill(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut len = 0;
    while len < buffer.len() {
        match input.read(&mut buffer[len..]) {
            Ok(0) => break,
            Ok(read) => len += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(len)
}

fn refuse_containers(start: &[u8]) -> Result<(), Fault> {
    for &(signature, offset, what) in CONTAINERS {
        if start.get(offset..).is_some_and(|bytes| bytes.starts_with(signature)) {
            return Err(Fault::Undecodable(format!("it is {what}")));
        }
    }
    Ok(())
}
