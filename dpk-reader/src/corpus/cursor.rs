use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dpk::{Digest, Error, ErrorKind, Quoted, Result, Sha256};

const VERSION: u8 = 1;
const CHECK_LEN: usize = 8;

/// Where the next page of a query starts. It prints as URL-safe text, and parses from it.
///
/// A cursor carries its root, and later pages are answered from that root, so it never expires and
/// no row is skipped or repeated when the corpus moves on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    root: Digest,
    /// A hash of the query and of the other two fields: a cut cursor would skip or repeat rows.
    check: [u8; CHECK_LEN],
    key: Vec<u8>,
}

impl Cursor {
    pub(super) fn new(root: Digest, query: &[u8], key: &[u8]) -> Self {
        let hash =
            Sha256::of(&[root.sha256().as_bytes(), Sha256::of(query).as_bytes(), key].concat());
        Self { root, check: hash.as_bytes().as_chunks().0[0], key: key.to_vec() }
    }

    /// The root that the pages come from.
    pub fn root(&self) -> Digest {
        self.root
    }

    /// The key from which `query` goes on.
    pub(super) fn key_for(&self, query: &[u8]) -> Result<&[u8]> {
        if *self != Self::new(self.root, query, &self.key) {
            let cause = "the cursor is damaged, or belongs to another query";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        Ok(&self.key)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
            let (&root, rest) = bytes.strip_prefix(&[VERSION])?.split_first_chunk()?;
            let (&check, key) = rest.split_first_chunk()?;
            Some(Self { root: Sha256::from_bytes(root).into(), check, key: key.to_vec() })
        };
        read().ok_or_else(|| {
            Error::new(ErrorKind::InvalidArgument, format_args!("{} is not a cursor", Quoted(text)))
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes =
            [&[VERSION][..], self.root.sha256().as_bytes(), &self.check, &self.key].concat();
        f.write_str(&URL_SAFE_NO_PAD.encode(bytes))
    }
}

dpk::serde_as_text!(Cursor);
