//! Where the next page starts.

use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dpk::{Digest, Error, ErrorKind, Quoted, Result, Sha256, Span, Timestamp};

const VERSION: u8 = 1;
const CHECKSUM_LEN: usize = 8;

/// Where the next page of a query starts. It prints as URL-safe text, and parses from it.
///
/// A cursor carries its root, and later pages are answered from that root, so it never expires and
/// no row is skipped or repeated when the corpus moves on. It carries the first page's window of time
/// too, so that "the last 7 days" stay the same days.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    root: Digest,
    window: Span,
    /// A hash of the search and of the other fields. Without it, a cursor that was cut short or given
    /// to another search would skip or repeat rows.
    checksum: [u8; CHECKSUM_LEN],
    position: Vec<u8>,
}

impl Cursor {
    /// The cursor at `position` in the rows of the search that has this `fingerprint`.
    pub(super) fn new(root: Digest, window: Span, fingerprint: Sha256, position: &[u8]) -> Self {
        let mut cursor =
            Self { root, window, checksum: [0; CHECKSUM_LEN], position: position.to_vec() };
        let hash = Sha256::of(&[fingerprint.as_bytes(), &cursor.to_bytes()[..]].concat());
        cursor.checksum.copy_from_slice(&hash.as_bytes()[..CHECKSUM_LEN]);
        cursor
    }

    /// The root that the pages come from.
    pub fn root(&self) -> Digest {
        self.root
    }

    pub(super) fn window(&self) -> Span {
        self.window
    }

    pub(super) fn position(&self) -> &[u8] {
        &self.position
    }

    /// Fails unless the cursor is whole, and of the search that has this `fingerprint`.
    pub(super) fn check(&self, fingerprint: Sha256) -> Result<()> {
        let expected = Self::new(self.root, self.window, fingerprint, &self.position);
        // Anyone can work the checksum out, so a fuzzer must be able to reach the code behind it.
        if *self != expected && !cfg!(fuzzing) {
            let cause = "the cursor is damaged, or belongs to another query";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        Ok(())
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::from([VERSION]);
        bytes.extend(self.root.sha256().as_bytes());
        bytes.extend(self.window.start().seconds().to_be_bytes());
        bytes.extend(self.window.end().seconds().to_be_bytes());
        bytes.extend(self.checksum);
        bytes.extend(&self.position);
        bytes
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let rest = bytes.strip_prefix(&[VERSION])?;
        let (&root, rest) = rest.split_first_chunk()?;
        let (&start, rest) = rest.split_first_chunk()?;
        let (&end, rest) = rest.split_first_chunk()?;
        let (&checksum, position) = rest.split_first_chunk()?;

        let start = Timestamp::from_seconds(i64::from_be_bytes(start))?;
        let end = Timestamp::from_seconds(i64::from_be_bytes(end))?;
        Some(Self {
            root: Sha256::from_bytes(root).into(),
            window: Span::new(start, end)?,
            checksum,
            position: position.to_vec(),
        })
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bytes = URL_SAFE_NO_PAD.decode(text).ok();
        bytes.as_deref().and_then(Self::from_bytes).ok_or_else(|| {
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
