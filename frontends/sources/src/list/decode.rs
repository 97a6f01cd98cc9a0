//! Turns the bytes of a file into UTF-8 text: inflates gzip, transcodes UTF-16, and recognises the
//! containers that are not supported.

use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::fault::Fault;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const GZIP_READ_LEN: usize = 128 << 10;

/// A kind of file that people mistake for a list.
struct Container {
    signature: &'static [u8],
    /// Where in the file the signature is.
    offset: usize,
    /// What the file is and what to do about it, worded to follow "it is".
    advice: &'static str,
}

impl Container {
    const fn new(signature: &'static [u8], offset: usize, advice: &'static str) -> Self {
        Self { signature, offset, advice }
    }
}

/// These are refused outright. Some hold stretches of plain text, so reading on would give only a
/// part of their names.
const CONTAINERS: &[Container] = &[
    Container::new(b"PK\x03\x04", 0, "a zip archive or a workbook; unpack it, or save it as CSV"),
    Container::new(b"\xd0\xcf\x11\xe0", 0, "an Office document; save it as CSV"),
    Container::new(b"ustar\0", 257, "a tar archive; unpack it first"),
    Container::new(b"ustar  \0", 257, "a tar archive; unpack it first"),
    Container::new(b"7z\xbc\xaf", 0, "a 7z archive; unpack it first"),
    Container::new(b"\x28\xb5\x2f\xfd", 0, "compressed with zstd; pipe it through zstd -dc"),
    Container::new(b"\xfd7zXZ\0", 0, "compressed with xz; pipe it through xz -dc"),
    Container::new(b"1AY&SY", 4, "compressed with bzip2; pipe it through bzip2 -dc"),
    Container::new(GZIP_MAGIC, 0, "gzipped twice; pipe it through gzip -dc"),
];

/// Calls `read` with the text of `input`, and explains any error that the decompression causes.
pub(super) fn with_text(
    mut input: impl Read,
    read: impl FnOnce(&mut dyn Read) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut magic = Vec::new();
    input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
    let input = magic.as_slice().chain(input);
    if magic != GZIP_MAGIC {
        return read(&mut to_utf8(input));
    }
    let inflated = MultiGzDecoder::new(BufReader::with_capacity(GZIP_READ_LEN, input));
    read(&mut to_utf8(inflated)).map_err(explain_gzip_error)
}

/// Transcodes text that starts with a UTF-16 byte order mark. Other bytes pass unchanged, but for a
/// UTF-8 mark.
fn to_utf8(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

fn explain_gzip_error(fault: Fault) -> Fault {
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

/// Fails if `start`, the first bytes of the text, shows that the file is one of the [`CONTAINERS`].
pub(super) fn refuse_containers(start: &[u8]) -> Result<(), Fault> {
    for container in CONTAINERS {
        let bytes = start.get(container.offset..).unwrap_or_default();
        if bytes.starts_with(container.signature) {
            return Err(Fault::Undecodable(format!("it is {}", container.advice)));
        }
    }
    Ok(())
}
