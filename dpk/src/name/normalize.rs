//! Turning text into a key. These are all the steps of normalisation that need no suffix list.

use alloc::string::{String, ToString};

use super::short::{self, ShortName};
use crate::record::KeyFlags;

pub(crate) const MAX_NAME_LEN: usize = 253;
const MAX_LABEL_LEN: usize = 63;

spelled_enum! {
    /// The reason why some text is not a name that a corpus can hold.
    #[non_exhaustive]
    pub enum Refusal: "a refusal" {
        /// Nothing is left without the final dot and the `*.`.
        Empty = "empty",
        /// A character is not a letter, digit, hyphen, underscore or dot.
        Charset = "charset",
        /// UTS #46 rejects the international name.
        Idn = "idn",
        /// A label is empty.
        LabelEmpty = "label-empty",
        /// A label is over 63 bytes.
        LabelLong = "label-long",
        /// The name is over 253 bytes.
        NameLong = "name-long",
        /// The name has one label.
        NoDot = "no-dot",
        /// The last label is all digits, as in an IPv4 address.
        NumericTld = "numeric-tld",
        /// The name is an ICANN public suffix, such as `co.uk`.
        PublicSuffix = "public-suffix",
    }
}

impl Refusal {
    /// Returns the reason in plain words.
    pub const fn explanation(self) -> &'static str {
        match self {
            Self::Empty => "it is empty",
            Self::Charset => "it has a character other than letters, digits, '-', '_' and '.'",
            Self::Idn => "it is not a valid international name",
            Self::LabelEmpty => "it has an empty label",
            Self::LabelLong => "it has a label of more than 63 bytes",
            Self::NameLong => "it is longer than 253 bytes",
            Self::NoDot => "it has no dot",
            Self::NumericTld => "it ends in a number, like an IP address",
            Self::PublicSuffix => "it is a public suffix",
        }
    }
}

impl core::error::Error for Refusal {}

/// A buffer that turns ASCII text into keys without allocating.
#[derive(Clone, Debug)]
pub(crate) struct KeyScratch([u8; MAX_NAME_LEN]);

impl KeyScratch {
    pub(crate) const fn new() -> Self {
        Self([0; MAX_NAME_LEN])
    }

    /// Returns the key of `text`, which may be a single label, and flags that say whether it was a
    /// wildcard.
    #[inline]
    pub(crate) fn key_of(&mut self, text: &[u8]) -> Result<(&[u8], KeyFlags), Refusal> {
        let text = text.strip_suffix(b".").unwrap_or(text);
        let (text, flags) = match text.strip_prefix(b"*.") {
            Some(rest) => (rest, KeyFlags::WILDCARD),
            None => (text, KeyFlags::EXACT),
        };
        let key = match ShortName::new(text) {
            Some(short) => self.reverse_short(short),
            None if text.is_ascii() => self.lowercase_and_reverse(text)?,
            None => self.lowercase_and_reverse(to_ascii(text)?.as_bytes())?,
        };
        check_tld(key)?;
        Ok((key, flags))
    }

    /// Returns the name whose key is `key`, which must be in normal form.
    #[inline]
    pub(super) fn name_of(&mut self, key: &[u8]) -> Result<&[u8], Refusal> {
        match ShortName::new(key) {
            Some(short) => check_tld(key).map(|()| self.reverse_short(short)),
            None => check_key(key).and_then(|()| self.lowercase_and_reverse(key)),
        }
    }

    #[inline]
    fn reverse_short(&mut self, short: ShortName<'_>) -> &[u8] {
        const { assert!(short::BUFFER_LEN <= MAX_NAME_LEN) };
        self.0.first_chunk_mut().map_or(&[], |buffer| short.reverse_into(buffer))
    }

    fn lowercase_and_reverse(&mut self, text: &[u8]) -> Result<&[u8], Refusal> {
        check_labels(text)?;
        let mut rest = &mut self.0[..text.len()];
        rest.fill(b'.');
        for label in text.rsplit(|&byte| byte == b'.') {
            rest[..label.len()].copy_from_slice(label);
            rest = rest.get_mut(label.len() + 1..).unwrap_or_default();
        }
        let key = &mut self.0[..text.len()];
        key.make_ascii_lowercase();
        Ok(key)
    }
}

/// Runs text with some non-ASCII character through the WHATWG host parser.
#[cold]
fn to_ascii(text: &[u8]) -> Result<String, Refusal> {
    if text.iter().any(|&byte| byte.is_ascii() && is_forbidden(byte)) {
        return Err(Refusal::Charset);
    }
    let text = core::str::from_utf8(text).map_err(|_| Refusal::Charset)?;
    url::Host::parse(text).map(|host| host.to_string()).map_err(|_| Refusal::Idn)
}

/// Checks the labels of `text`, in any letter case, and reports the leftmost fault.
fn check_labels(text: &[u8]) -> Result<(), Refusal> {
    if text.is_empty() {
        return Err(Refusal::Empty);
    }
    for label in text.split(|&byte| byte == b'.') {
        // A forbidden character beyond the length limit comes after the fault of length.
        if label.iter().take(MAX_LABEL_LEN + 1).any(|&byte| is_forbidden(byte)) {
            return Err(Refusal::Charset);
        }
        if label.is_empty() {
            return Err(Refusal::LabelEmpty);
        }
        if label.len() > MAX_LABEL_LEN {
            return Err(Refusal::LabelLong);
        }
    }
    if text.len() > MAX_NAME_LEN { Err(Refusal::NameLong) } else { Ok(()) }
}

fn is_forbidden(byte: u8) -> bool {
    !(byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'))
}

/// Refuses a key whose first label, the top-level domain, is all digits and has more labels after
/// it.
#[inline]
fn check_tld(key: &[u8]) -> Result<(), Refusal> {
    match key.iter().find(|byte| !byte.is_ascii_digit()) {
        Some(b'.') => Err(Refusal::NumericTld),
        _ => Ok(()),
    }
}

/// Checks that `key` is that of a name in normal form, of one label or more.
#[inline]
pub(crate) fn check_key(key: &[u8]) -> Result<(), Refusal> {
    if ShortName::new(key).is_none() {
        if key.iter().any(u8::is_ascii_uppercase) {
            return Err(Refusal::Charset);
        }
        check_labels(key)?;
    }
    check_tld(key)
}
