//! A TCP connection with a deadline.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

/// A connection, either plain or wrapped in TLS.
pub(crate) trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

/// A connection with one deadline for all reads and writes, however slowly the bytes arrive.
#[derive(Clone, Copy)]
pub(crate) struct Socket<'a> {
    pub(crate) tcp: &'a TcpStream,
    pub(crate) deadline: Instant,
}

impl Socket<'_> {
    /// Returns the time that is left, or a timeout error if there is none.
    pub(crate) fn time_until(deadline: Instant) -> io::Result<Duration> {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
    }
}

impl Read for Socket<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.tcp.set_read_timeout(Some(Self::time_until(self.deadline)?))?;
        self.tcp.read(buffer)
    }
}

impl Write for Socket<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.tcp.set_write_timeout(Some(Self::time_until(self.deadline)?))?;
        self.tcp.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
