//! Deciding whether a corpus can hold a name.

use super::{KeyScratch, Name, Refusal, normalize};
use crate::SuffixList;
use crate::record::{KeyFlags, Pair, Row};

/// Decides whether text is a name that a corpus can hold, and gives its key. ASCII text costs no
/// allocation.
///
/// ```
/// use dpk::{Normalizer, Refusal, record::KeyFlags};
///
/// # let list = dpk::SuffixList::parse("// ===BEGIN ICANN DOMAINS===\nco.uk\n\
/// # // ===END ICANN DOMAINS===\n// ===BEGIN PRIVATE DOMAINS===\n// ===END PRIVATE DOMAINS===")?;
/// let mut normalizer = Normalizer::new(&list);
/// assert_eq!(normalizer.key(b"*.Example.COM."), Ok((&b"com.example"[..], KeyFlags::WILDCARD)));
/// assert_eq!(normalizer.key(b"co.uk"), Err(Refusal::PublicSuffix));
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Normalizer<'a> {
    list: &'a SuffixList,
    scratch: KeyScratch,
}

impl<'a> Normalizer<'a> {
    /// Makes a normaliser that takes public suffixes from `list`.
    pub fn new(list: &'a SuffixList) -> Self {
        Self { list, scratch: KeyScratch::new() }
    }

    /// Returns the key of `text`, and flags that say whether it is the name itself or a wildcard.
    /// Nothing is trimmed.
    ///
    /// # Errors
    ///
    /// The first rule that `text` breaks.
    #[inline]
    pub fn key(&mut self, text: &[u8]) -> Result<(&[u8], KeyFlags), Refusal> {
        let (key, flags) = self.scratch.key_of(text)?;
        check_storable(key, self.list)?;
        Ok((key, flags))
    }

    /// Does the same as [`key`](Self::key), but returns a [`Name`].
    ///
    /// # Errors
    ///
    /// The first rule that `text` breaks.
    pub fn name(&mut self, text: &str) -> Result<(Name, KeyFlags), Refusal> {
        let (key, flags) = self.key(text.as_bytes())?;
        Ok((Name::from_key(key)?, flags))
    }

    /// Checks that `key` is one that [`key`](Self::key) could have given.
    ///
    /// # Errors
    ///
    /// A rule that its name breaks.
    #[inline]
    pub fn check_key(&self, key: &[u8]) -> Result<(), Refusal> {
        normalize::check_key(key)?;
        check_storable(key, self.list)
    }

    /// Runs [`check_key`](Self::check_key) on each name in the key of `row`. A CNAME pair has two.
    ///
    /// # Errors
    ///
    /// A rule that one of them breaks.
    #[inline]
    pub fn check_row(&self, row: Row<'_>) -> Result<(), Refusal> {
        if let Some(Pair::Alias { target, .. }) = row.pair() {
            self.check_key(target)?;
        }
        self.check_key(row.name_key())
    }
}

#[inline]
fn check_storable(key: &[u8], list: &SuffixList) -> Result<(), Refusal> {
    // One label is always a suffix, by the list's implicit rule.
    if list.is_suffix(key) {
        return Err(if key.contains(&b'.') { Refusal::PublicSuffix } else { Refusal::NoDot });
    }
    Ok(())
}
