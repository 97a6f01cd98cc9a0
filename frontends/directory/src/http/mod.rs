//! One exchange a connection, in a profile of HTTP/1.1 that leaves no doubt where a message ends. The client and
//! the server read by the same rules, and each holds what it writes to them.

mod head;
mod socket;

use std::io::{self, Read, Write};

pub(crate) use self::head::{Head, Request, Response};
pub(crate) use self::socket::{Socket, Stream};
use crate::error::{ensure, malformed, network};
use crate::{Error, ErrorKind, Result};

const MAX_HEAD_BYTES: usize = 8192;
const MAX_BODY_BYTES: usize = 256 << 10;
const READ_AHEAD: usize = 1024;

/// What is left of a message whose head has been read.
pub(crate) struct Body {
    start: Vec<u8>,
    len: u64,
}

pub(crate) fn read_head<H: Head>(stream: &mut impl Read) -> Result<(H, Body)> {
    let mut bytes = Vec::new();
    let mut piece = [0; READ_AHEAD];
    let end = loop {
        if let Some(end) = end_of_head(&bytes)? {
            break end;
        }
        match stream.read(&mut piece).map_err(lost)? {
            0 => return Err(lost(io::ErrorKind::UnexpectedEof.into())),
            len => bytes.extend_from_slice(&piece[..len]),
        }
    };
    let (head, len) = H::parse(&bytes[..end])?;
    Ok((head, Body { start: bytes.split_off(end), len }))
}

/// The body of a request or a response, for the fuzzer.
pub fn read_either(message: &[u8]) -> Result<Vec<u8>> {
    fn read<H: Head>(mut stream: &[u8]) -> Result<Vec<u8>> {
        read_head::<H>(&mut stream)?.1.read(&mut stream)
    }
    read::<Request>(message).or_else(|_| read::<Response>(message))
}

impl Body {
    pub(crate) fn read(self, stream: &mut impl Read) -> Result<Vec<u8>> {
        if self.len > MAX_BODY_BYTES as u64 {
            return Err(ErrorKind::TooLarge.because("a body has 256 KiB at most"));
        }
        let mut body = Vec::new();
        self.start.chain(stream).take(self.len).read_to_end(&mut body).map_err(lost)?;
        if body.len() as u64 == self.len {
            Ok(body)
        } else {
            Err(lost(io::ErrorKind::UnexpectedEof.into()))
        }
    }
}

/// Sends `start`, which is the first line and any fields, with a JSON `body`. After a HEAD it is left out.
pub(crate) fn write<H: Head>(
    stream: &mut impl Write,
    start: &str,
    body: &[u8],
    sends_body: bool,
) -> Result<()> {
    let head = format!(
        "{start}\r\nContent-Type: application/json\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    ensure(
        end_of_head(head.as_bytes())? == Some(head.len()) && body.len() <= MAX_BODY_BYTES,
        "the message is outside the profile",
    )?;
    H::parse(head.as_bytes())?;
    let message = [head.as_bytes(), if sends_body { body } else { &[] }].concat();
    stream.write_all(&message).and_then(|()| stream.flush()).map_err(lost)
}

/// Where the head ends, once that is in `bytes`. httparse would take bare line feeds, leading empty lines and
/// bytes past ASCII.
fn end_of_head(bytes: &[u8]) -> Result<Option<usize>> {
    for (at, &byte) in bytes.iter().enumerate() {
        ensure(at < MAX_HEAD_BYTES, "a head has 8192 bytes at most")?;
        let follows_return = at > 0 && bytes[at - 1] == b'\r';
        match byte {
            b'\n' if bytes[..=at].ends_with(b"\r\n\r\n") => return Ok(Some(at + 1)),
            b'\n' if follows_return => {}
            b'\r' | b'\t' | b' '..=b'~' if !follows_return && (at > 0 || byte > b' ') => {}
            _ => return Err(malformed("a head is printable ASCII, in lines that end in CRLF")),
        }
    }
    Ok(None)
}

pub(crate) fn lost(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => network("the time is up"),
        io::ErrorKind::UnexpectedEof => network("the connection ended within a message"),
        _ => network(error),
    }
}
