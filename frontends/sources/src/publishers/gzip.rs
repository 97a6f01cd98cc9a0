//! Decompresses what a publisher sends, within limits.

use std::io::{self, BufRead, BufReader, Read};

use dpk::{Error, Result};
use flate2::bufread::{GzDecoder, MultiGzDecoder};

use super::unusable;

/// Reads the text of a file that must be exactly one gzip member.
pub(super) struct OneMember<R> {
    decoder: GzDecoder<BufReader<R>>,
}

impl<R: Read> OneMember<R> {
    pub(super) fn new(file: R) -> Self {
        Self { decoder: GzDecoder::new(BufReader::with_capacity(128 << 10, file)) }
    }
}

impl<R: Read> Read for OneMember<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let blame_gzip = |error: io::Error| match error.kind() {
            // An error of this kind comes from the download, and already says what is wrong.
            io::ErrorKind::Other => error,
            _ => io::Error::other(unusable(format_args!("it is no whole gzip ({error})"))),
        };
        let len = self.decoder.read(buffer).map_err(blame_gzip)?;
        let is_at_end = len == 0 && !buffer.is_empty();
        if is_at_end && !self.decoder.get_mut().fill_buf()?.is_empty() {
            return Err(io::Error::other(unusable("more follows its first gzip member")));
        }
        Ok(len)
    }
}

/// Reads all that `content` expands to, and fails if that is over `max_bytes`.
pub(super) fn expand(content: impl Read, max_bytes: u64) -> Result<Vec<u8>> {
    let bytes = dpk::io::read_at_most(content, max_bytes).map_err(unusable)?;
    bytes.ok_or_else(|| too_large(max_bytes))
}

/// Fails if `file` is gzipped and expands to over `max_bytes`. Any other fault is left for its
/// reader to find.
pub(super) fn check_expansion(file: &[u8], max_bytes: u64) -> Result<()> {
    match io::copy(&mut MultiGzDecoder::new(file).take(max_bytes + 1), &mut io::sink()) {
        Ok(len) if len > max_bytes => Err(too_large(max_bytes)),
        _ => Ok(()),
    }
}

fn too_large(max_bytes: u64) -> Error {
    unusable(format_args!("it expands to over {max_bytes} bytes"))
}
