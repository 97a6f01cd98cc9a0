//! Hashes, and the digests and sizes by which a store knows its blobs.

use core::fmt;
use core::str::FromStr;

use sha2::Digest as _;

use crate::{Error, ErrorKind, Result};

/// A SHA-256 hash, written as 64 lowercase hex digits.
///
/// ```
/// let hash = dpk::Sha256::of(b"{}");
/// assert_eq!(hash.short(), "44136fa355b3");
/// assert_eq!(hash.to_string().parse(), Ok(hash));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sha256([u8; 32]);

impl Sha256 {
    /// Returns the hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    /// Returns the hash with these bytes.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Returns the hash's bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// Returns the first 12 digits, as tags hold them.
    pub fn short(&self) -> alloc::string::String {
        hex::encode(&self.0[..6])
    }
}

impl FromStr for Sha256 {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut bytes = [0; 32];
        let has_uppercase = text.bytes().any(|digit| digit.is_ascii_uppercase());
        if has_uppercase || hex::decode_to_slice(text, &mut bytes).is_err() {
            return Err(Error::unreadable(text, "64 lowercase hex digits"));
        }
        Ok(Self(bytes))
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(Sha256);

/// The address of a blob or manifest in a store, written `sha256:` and 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(Sha256);

impl Digest {
    /// Returns the digest of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::of(bytes))
    }

    /// Returns the hash, without the prefix.
    pub const fn sha256(&self) -> Sha256 {
        self.0
    }
}

impl From<Sha256> for Digest {
    fn from(hash: Sha256) -> Self {
        Self(hash)
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let hash = text.strip_prefix("sha256:").and_then(|hex| hex.parse().ok());
        let expected = "a digest (sha256: and 64 lowercase hex digits)";
        hash.map(Self).ok_or_else(|| Error::unreadable(text, expected))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.0)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(Digest);

/// The digest and size of some stored bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Blob {
    digest: Digest,
    size: u64,
}

impl Blob {
    /// Returns the blob with this digest and size.
    pub const fn new(digest: Digest, size: u64) -> Self {
        Self { digest, size }
    }

    /// Hashes and measures `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self::new(Digest::of(bytes), bytes.len() as u64)
    }

    /// Returns the digest of the blob's bytes.
    pub const fn digest(&self) -> Digest {
        self.digest
    }

    /// Returns the size of the blob in bytes.
    pub const fn size(&self) -> u64 {
        self.size
    }

    /// Checks that `found`, computed from the bytes at hand, is this blob.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) if it is not.
    pub fn check(&self, found: Self) -> Result<()> {
        if found == *self {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Corrupt, format_args!("expected blob {self}, found {found}")))
    }
}

impl fmt::Display for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.digest, self.size)
    }
}

/// Hashes and counts bytes that arrive in pieces.
///
/// ```
/// let mut hasher = dpk::Hasher::default();
/// hasher.update(b"{");
/// hasher.update(b"}");
/// assert_eq!(hasher.finish(), dpk::Blob::of(b"{}"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Hasher {
    state: sha2::Sha256,
    size: u64,
}

impl Hasher {
    /// Adds the next piece.
    pub fn update(&mut self, bytes: &[u8]) {
        self.state.update(bytes);
        self.size += bytes.len() as u64;
    }

    /// Returns the digest and size of all the pieces together.
    pub fn finish(self) -> Blob {
        Blob::new(Digest(Sha256(self.state.finalize().into())), self.size)
    }
}
