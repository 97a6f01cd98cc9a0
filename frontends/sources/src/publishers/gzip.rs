//! Compressed bytes from a publisher.

use std::io::{self, BufRead, BufReader, Read};

use dpk::{Error, Result};
use flate2::bufread::{GzDecoder, MultiGzDecoder};

use super::unusable;

/// The text of a file that must be one gzip member, and nothing more.
pub(super) struct OneMember<R>(GzDecoder<BufReader<R>>);

impl<R: Read> OneMember<R> {
    pub(super) fn new(file: R) -> Self {
        Self(GzDecoder::new(BufReader::with_capacity(128 << 10, file)))
    }
}

impl<R: Read> Read for OneMember<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error: io::Error| match error.kind() {
            io::ErrorKind::Other => error,
            _ => io::Error::other(unusable(format_args!("it is no whole gzip ({error})"))),
        };
        let len = self.0.read(buffer).map_err(damaged)?;
        if len == 0 && !buffer.is_empty() && !self.0.get_mut().fill_buf()?.is_empty() {
            return Err(io::Error::other(unusable("more follows its first gzip member")));
        }
        Ok(len)
    }
}

/// All that `content` expands to.
pub(super) fn expand(content: impl Read, max_bytes: u64) -> Result<Vec<u8>> {
    let bytes = dpk::io::read_at_most(content, max_bytes).map_err(unusable)?;
    bytes.ok_or_else(|| too_large(max_bytes))
}

/// Refuses a file that is gzipped and expands too far. Any other fault is for its reader to find.
pub(super) fn check_expansion(file: &[u8], max_bytes: u64) -> Result<()> {
    match io::copy(&mut MultiGzDecoder::new(file).take(max_bytes + 1), &mut io::sink()) {
        Ok(len) if len > max_bytes => Err(too_large(max_bytes)),
        _ => Ok(()),
    }
}

fn too_large(max_bytes: u64) -> Error {
    unusable(format_args!("it expands to over {max_bytes} bytes"))
}
