//! Reads and writes the files that flags name.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use dpk_directory::{Error, ErrorKind, Result};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Reads a small file, such as one of keys, addresses or certificates.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| file_error(path, error))?;
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| file_error(path, error))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(file_error(path, "it is over the limit of 1 MiB"));
    }
    Ok(bytes)
}

/// Parses each word of a file. White space, commas and semicolons separate the words, and `#`
/// starts a comment.
pub(crate) fn read_words<T: FromStr<Err: Display>>(path: &Path) -> Result<Vec<T>> {
    let bytes = read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let mut values = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let before_comment = line.split('#').next().unwrap_or_default();
        for word in before_comment.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty()) {
            let value = word.parse().map_err(|error| {
                ErrorKind::Malformed
                    .because(format_args!("{}: line {number}: {error}", path.display()))
            })?;
            values.push(value);
        }
    }
    Ok(values)
}

pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|error| file_error(path, error))
}

fn file_error(path: &Path, cause: impl Display) -> Error {
    ErrorKind::Storage.because(cause).context(path.display())
}
