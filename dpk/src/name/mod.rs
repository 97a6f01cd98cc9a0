//! DNS names, and the keys by which packs sort them.

mod normalize;
mod normalizer;
mod short;

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

pub use normalize::Refusal;
pub(crate) use normalize::{KeyScratch, MAX_NAME_LEN};
pub use normalizer::Normalizer;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, ErrorKind, Quoted, Result};

/// A DNS name in normal form: lower case, punycode, no final dot, no `*.`.
///
/// It may be a public suffix or a single label, since queries ask what is under those too. Whether
/// a name may be *stored* is for a [`Normalizer`] to say.
///
/// ```
/// let name: dpk::Name = "*.API.Bücher.example.".parse()?;
/// assert_eq!(name, "api.xn--bcher-kva.example");
/// assert_eq!(name.key(), b"example.xn--bcher-kva.api");
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(String);

impl Name {
    /// Normalises `text`. Nothing is trimmed.
    ///
    /// # Errors
    ///
    /// The reason why `text` is no name: never [`NoDot`](Refusal::NoDot) or
    /// [`PublicSuffix`](Refusal::PublicSuffix).
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let mut scratch = KeyScratch::new();
        let (key, _) = scratch.key_of(text.as_bytes())?;
        Self::from_key(key)
    }

    /// Returns the name whose [`key`](Self::key) this is.
    ///
    /// # Errors
    ///
    /// The reason why `key` is not that of a name in normal form.
    pub fn from_key(key: &[u8]) -> Result<Self, Refusal> {
        let mut name = Self(String::with_capacity(key.len()));
        name.set_key(key)?;
        Ok(name)
    }

    /// Does the same as [`from_key`](Self::from_key), reusing this name's buffer.
    ///
    /// # Errors
    ///
    /// As `from_key`; the name is then left as it was.
    #[inline]
    pub(crate) fn set_key(&mut self, key: &[u8]) -> Result<(), Refusal> {
        let mut scratch = KeyScratch::new();
        let name = core::str::from_utf8(scratch.name_of(key)?).map_err(|_| Refusal::Charset)?;
        name.clone_into(&mut self.0);
        Ok(())
    }

    /// Appends the name whose key is `key` to `text`.
    #[inline]
    pub(crate) fn append_of_key(key: &[u8], text: &mut Vec<u8>) -> Result<(), Refusal> {
        text.extend_from_slice(KeyScratch::new().name_of(key)?);
        Ok(())
    }

    /// Returns the name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the labels in reverse order, joined by dots. This is the key that packs sort by.
    pub fn key(&self) -> Vec<u8> {
        let mut key = Vec::with_capacity(self.0.len() + 1);
        for label in self.0.rsplit('.') {
            key.extend_from_slice(label.as_bytes());
            key.push(b'.');
        }
        key.pop();
        key
    }

    /// Returns the name made of the last `len` bytes, which must be whole labels.
    pub(crate) fn tail(&self, len: usize) -> Self {
        Self(self.0[self.0.len() - len..].into())
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).map_err(|refusal| {
            let message = format_args!("{} is not a name: {}", Quoted(text), refusal.explanation());
            Error::new(ErrorKind::InvalidArgument, message)
        })
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.0
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        self.0 == other
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::deserialize(deserializer)
    }
}
