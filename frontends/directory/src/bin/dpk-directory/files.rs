//! The files that flags name.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;

use dpk_directory::{ErrorKind, Result};

/// A file of keys, addresses or certificates.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    const MAX_BYTES: usize = 1 << 20;
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(at(path))?;
    if bytes.len() > MAX_BYTES {
        Err(at(path)(io::Error::other("it is over the limit of 1 MiB")))
    } else {
        Ok(bytes)
    }
}

/// The words of a file, between spaces, commas or lines, and before any `#`.
pub(crate) fn read_words<T: std::str::FromStr<Err: Display>>(path: &Path) -> Result<Vec<T>> {
    let bytes = read(path)?;
    let mut all = Vec::new();
    for (line, number) in
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().zip(1..)
    {
        let words = line
            .split('#')
            .next()
            .unwrap_or_default()
            .split([' ', '\t', ',', ';'])
            .filter(|word| !word.is_empty());
        for word in words {
            all.push(word.parse().map_err(|error| {
                ErrorKind::Malformed
                    .because(format_args!("{}: line {number}: {error}", path.display()))
            })?);
        }
    }
    Ok(all)
}

pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> dpk_directory::Error {
    move |error| ErrorKind::Storage.because(error).context(path.display())
}
