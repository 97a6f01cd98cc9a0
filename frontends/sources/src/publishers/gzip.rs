//! Compressed bytes from a publisher.

use std::io::{self, BufRead, BufReader, Read};

use dpk::Result;
use flate2::bufread::GzDecoder;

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
    let mut bytes = Vec::new();
    content.take(max_bytes + 1).read_to_end(&mut bytes).map_err(unusable)?;
    if bytes.len() as u64 > max_bytes {
        return Err(unusable(format_args!("it expands to over {max_bytes} bytes")));
    }
    Ok(bytes)
}
