use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dpk::{Digest, Error, ErrorKind, Quoted, Result, Sha256, Span, Timestamp};

const VERSION: u8 = 1;
const CHECK_LEN: usize = 8;

/// Where the next page of a query starts. It prints as URL-safe text, and parses from it.
///
/// A cursor carries its root, and later pages are answered from that root, so it never expires and
/// no row is skipped or repeated when the corpus moves on. It carries the first page's window of time
/// too, so that "the last 7 days" stay the same days.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    root: Digest,
    window: Span,
    /// A hash of the query and of the other fields: a cut cursor would skip or repeat rows.
    check: [u8; CHECK_LEN],
    key: Vec<u8>,
}

impl Cursor {
    pub(super) fn new(root: Digest, window: Span, query: &[u8], key: &[u8]) -> Self {
        let unchecked = Self { root, window, check: [0; CHECK_LEN], key: key.to_vec() };
        let hash = Sha256::of(&[Sha256::of(query).as_bytes(), &unchecked.to_bytes()[..]].concat());
        Self { check: hash.as_bytes().as_chunks().0[0], ..unchecked }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let [start, end] =
            [self.window.start(), self.window.end()].map(|it| it.seconds().to_be_bytes());
        [&[VERSION][..], self.root.sha256().as_bytes(), &start, &end, &self.check, &self.key]
            .concat()
    }

    /// The root that the pages come from.
    pub fn root(&self) -> Digest {
        self.root
    }

    /// The window in which `query` goes on, and the key from which.
    pub(super) fn place_for(&self, query: &[u8]) -> Result<(Span, &[u8])> {
        // Anyone can work the check out, so a fuzzer has to get past it.
        if !cfg!(fuzzing) && *self != Self::new(self.root, self.window, query, &self.key) {
            let cause = "the cursor is damaged, or belongs to another query";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        Ok((self.window, &self.key))
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
            let (&root, rest) = bytes.strip_prefix(&[VERSION])?.split_first_chunk()?;
            let (&start, rest) = rest.split_first_chunk()?;
            let (&end, rest) = rest.split_first_chunk()?;
            let [start, end] = [start, end].map(i64::from_be_bytes).map(Timestamp::from_seconds);
            let window = Span::new(start?, end?)?;
            let (&check, key) = rest.split_first_chunk()?;
            Some(Self { root: Sha256::from_bytes(root).into(), window, check, key: key.to_vec() })
        };
        read().ok_or_else(|| {
            Error::new(ErrorKind::InvalidArgument, format_args!("{} is not a cursor", Quoted(text)))
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&URL_SAFE_NO_PAD.encode(self.to_bytes()))
    }
}

dpk::serde_as_text!(Cursor);
