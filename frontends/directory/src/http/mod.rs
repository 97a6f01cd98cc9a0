//! The strict profile of HTTP/1.1 that a directory speaks.
//!
//! A connection carries one exchange, and there is never a doubt where a message ends: the head is
//! at most 8,192 bytes of printable ASCII, and the body is at most 256 KiB, framed by
//! `Content-Length` alone. The client and the server read by these rules, and check what they write
//! against them.
//!
//! [`Client`](crate::Client) and the server need no help from this module's types. Use them to
//! check that another implementation, or a proxy in front of a directory, keeps to the profile.
//!
//! ```
//! use dpk_directory::http::{Request, Response};
//!
//! let message = "GET /v1/health HTTP/1.1\r\nHost: directory.example\r\n\r\n";
//! assert_eq!(Request::read(message.as_bytes())?.path(), "/v1/health");
//!
//! let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n";
//! assert!(Response::read(chunked.as_bytes()).is_err());
//! # Ok::<(), dpk_directory::Error>(())
//! ```

mod head;
mod message;
mod socket;

use std::io::{self, Read, Write};

pub(crate) use self::head::{Head, RequestHead, ResponseHead};
pub use self::message::{Request, Response};
pub(crate) use self::socket::{Socket, Stream};
use crate::error::{ensure, network};
use crate::{Error, ErrorKind, Result};

const MAX_HEAD_BYTES: usize = 8192;
const MAX_BODY_BYTES: usize = 256 << 10;
const READ_AHEAD_BYTES: usize = 1024;

/// The body of a message whose head has been read.
pub(crate) struct UnreadBody {
    /// The bytes that were read together with the head.
    start: Vec<u8>,
    len: u64,
}

pub(crate) fn read_head<H: Head>(stream: &mut impl Read) -> Result<(H, UnreadBody)> {
    let mut bytes = Vec::new();
    let mut buffer = [0; READ_AHEAD_BYTES];
    let head_len = loop {
        if let Some(end) = end_of_head(&bytes)? {
            break end;
        }
        let count = stream.read(&mut buffer).map_err(connection_error)?;
        if count == 0 {
            return Err(connection_error(io::ErrorKind::UnexpectedEof.into()));
        }
        bytes.extend_from_slice(&buffer[..count]);
    };
    let (head, body_len) = H::parse(&bytes[..head_len])?;
    Ok((head, UnreadBody { start: bytes.split_off(head_len), len: body_len }))
}

impl UnreadBody {
    pub(crate) fn read(self, stream: &mut impl Read) -> Result<Vec<u8>> {
        if self.len > MAX_BODY_BYTES as u64 {
            return Err(ErrorKind::TooLarge.because("a body has 256 KiB at most"));
        }
        let mut body = Vec::new();
        self.start.chain(stream).take(self.len).read_to_end(&mut body).map_err(connection_error)?;
        if body.len() as u64 != self.len {
            return Err(connection_error(io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(body)
    }
}

/// Completes a head for a JSON body of `body_len` bytes, and checks that the other side will accept
/// it. `first_lines` is the start line and any fields of the caller's.
pub(crate) fn format_head<H: Head>(first_lines: &str, body_len: usize) -> Result<String> {
    let head = format!(
        "{first_lines}\r\n\
         Content-Type: application/json\r\n\
         Content-Length: {body_len}\r\n\
         Connection: close\r\n\r\n"
    );
    let is_one_head = end_of_head(head.as_bytes())? == Some(head.len());
    ensure(is_one_head && body_len <= MAX_BODY_BYTES, "the message is outside the profile")?;
    H::parse(head.as_bytes())?;
    Ok(head)
}

/// Sends a message in one write.
pub(crate) fn send(stream: &mut impl Write, head: &str, body: &[u8]) -> Result<()> {
    let message = [head.as_bytes(), body].concat();
    stream.write_all(&message).map_err(connection_error)?;
    stream.flush().map_err(connection_error)
}

/// Returns the length of the head, or `None` if `bytes` does not hold all of it yet.
///
/// This also refuses what httparse would accept: bare line feeds, leading empty lines and bytes
/// outside ASCII.
fn end_of_head(bytes: &[u8]) -> Result<Option<usize>> {
    for (index, &byte) in bytes.iter().enumerate() {
        ensure(index < MAX_HEAD_BYTES, "a head has 8192 bytes at most")?;
        let is_allowed = if index == 0 {
            byte.is_ascii_graphic()
        } else if bytes[index - 1] == b'\r' {
            byte == b'\n'
        } else {
            matches!(byte, b'\r' | b'\t' | b' '..=b'~')
        };
        ensure(is_allowed, "a head is printable ASCII, in lines that end in CRLF")?;
        if byte == b'\n' && bytes[..=index].ends_with(b"\r\n\r\n") {
            return Ok(Some(index + 1));
        }
    }
    Ok(None)
}

pub(crate) fn connection_error(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => network("the time is up"),
        io::ErrorKind::UnexpectedEof => network("the connection ended within a message"),
        _ => network(error),
    }
}
