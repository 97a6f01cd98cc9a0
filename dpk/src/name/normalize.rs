//! From text to key: every step of normalisation that needs no suffix list.

use alloc::string::{String, ToString};

use crate::record::KeyFlags;

pub(crate) const MAX_NAME_LEN: usize = 253;
const MAX_LABEL_LEN: usize = 63;

spelled_enum! {
    /// Why some text is not a name that a corpus can hold.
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
    /// The reason in plain words.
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

/// Each byte's lower case, or 0 for a byte that no name holds.
const FOLD: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0u8;
    while byte < 0x80 {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.') {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

/// Room for a name and for a whole-label copy that starts at its last byte.
const PADDED_LEN: usize = 256 + MAX_LABEL_LEN + 1;

/// Buffers that turn text into keys without allocating.
#[derive(Clone, Debug)]
pub(crate) struct KeyScratch {
    folded: [u8; PADDED_LEN],
    label_ends: [u8; 256],
    key: [u8; PADDED_LEN],
}

impl KeyScratch {
    pub(crate) const fn new() -> Self {
        Self { folded: [0; PADDED_LEN], label_ends: [0; 256], key: [0; PADDED_LEN] }
    }

    /// The key of `text`, which may be one label, and whether it was a wildcard.
    #[inline]
    pub(crate) fn key_of(&mut self, text: &[u8]) -> Result<(&[u8], KeyFlags), Refusal> {
        let text = text.strip_suffix(b".").unwrap_or(text);
        let (text, flags) = match text.strip_prefix(b"*.") {
            Some(rest) => (rest, KeyFlags::WILDCARD),
            None => (text, KeyFlags::EXACT),
        };
        let len = match self.reverse(text) {
            Some(len) => len,
            None => self.convert_or_refuse(text)?,
        };
        let key = &self.key[..len];
        check_tld(key)?;
        Ok((key, flags))
    }

    /// Folds and reverses a well-formed ASCII name into `key`, and gives its length.
    #[inline]
    fn reverse(&mut self, text: &[u8]) -> Option<usize> {
        if text.len() > MAX_NAME_LEN {
            return None;
        }
        // No branch in this loop: label lengths are too irregular to predict.
        let mut dots = 0u8;
        let mut stray = false;
        for (at, &byte) in text.iter().enumerate() {
            let folded = FOLD[usize::from(byte)];
            self.folded[at] = folded;
            self.label_ends[usize::from(dots)] = at as u8;
            dots += u8::from(folded == b'.');
            stray |= folded == 0;
        }
        if stray {
            return None;
        }
        let mut end = text.len();
        let mut written = 0;
        for label in (0..=usize::from(dots)).rev() {
            let start = label.checked_sub(1).map_or(0, |dot| usize::from(self.label_ends[dot]) + 1);
            let len = end - start;
            if !(1..=MAX_LABEL_LEN).contains(&len) {
                return None;
            }
            // A copy of fixed length is a few vector moves; the next label overwrites the excess.
            const COPY: usize = MAX_LABEL_LEN + 1;
            self.key[written..][..COPY].copy_from_slice(&self.folded[start..][..COPY]);
            self.key[written + len] = b'.';
            written += len + 1;
            end = start.saturating_sub(1);
        }
        Some(text.len())
    }

    #[cold]
    fn convert_or_refuse(&mut self, text: &[u8]) -> Result<usize, Refusal> {
        if text.is_ascii() {
            return Err(leftmost_fault(text));
        }
        let ascii = to_ascii(text)?;
        self.reverse(ascii.as_bytes()).ok_or_else(|| leftmost_fault(ascii.as_bytes()))
    }
}

/// Runs text with some non-ASCII character through the WHATWG host parser.
fn to_ascii(text: &[u8]) -> Result<String, Refusal> {
    if text.iter().any(|&byte| byte.is_ascii() && FOLD[usize::from(byte)] == 0) {
        return Err(Refusal::Charset);
    }
    let text = core::str::from_utf8(text).map_err(|_| Refusal::Charset)?;
    url::Host::parse(text).map(|host| host.to_string()).map_err(|_| Refusal::Idn)
}

/// Why ASCII text that is known to be malformed is so.
#[cold]
fn leftmost_fault(text: &[u8]) -> Refusal {
    if text.is_empty() {
        return Refusal::Empty;
    }
    for label in text.split(|&byte| byte == b'.') {
        if label.iter().take(MAX_LABEL_LEN + 1).any(|&byte| FOLD[usize::from(byte)] == 0) {
            return Refusal::Charset;
        } else if label.is_empty() {
            return Refusal::LabelEmpty;
        } else if label.len() > MAX_LABEL_LEN {
            return Refusal::LabelLong;
        }
    }
    Refusal::NameLong
}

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
    let mut label_len = 0usize;
    let mut stray = false;
    let mut misshapen = key.len() > MAX_NAME_LEN;
    for &byte in key {
        let dot = byte == b'.';
        stray |= FOLD[usize::from(byte)] != byte || byte == 0;
        misshapen |= dot & (label_len == 0);
        label_len = if dot { 0 } else { label_len + 1 };
        misshapen |= label_len > MAX_LABEL_LEN;
    }
    if stray {
        Err(Refusal::Charset)
    } else if misshapen || label_len == 0 {
        Err(leftmost_fault(key))
    } else {
        check_tld(key)
    }
}
