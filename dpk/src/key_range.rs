use alloc::vec::Vec;
use core::ops::{Bound, RangeBounds};

use crate::Name;

/// The keys from a start, included, to an end, excluded.
///
/// A name and its descendants are *two* ranges, because `-` sorts before `.`:
///
/// ```
/// use dpk::{KeyRange, Name};
///
/// let name: Name = "example.com".parse()?;
/// let (itself, below) = (KeyRange::only(name.key()), KeyRange::below(&name));
/// assert!(itself.contains(b"com.example") && below.contains(b"com.example.www"));
///
/// let between = b"com.example-shop";
/// assert!(!itself.contains(between) && !below.contains(between));
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyRange {
    start: Vec<u8>,
    end: Option<Vec<u8>>,
}

impl KeyRange {
    /// Every key.
    pub fn all() -> Self {
        Self::default()
    }

    /// The keys within `bounds`, such as `"com.a".."com.b"` or `"org"..`.
    pub fn new<K: AsRef<[u8]>>(bounds: impl RangeBounds<K>) -> Self {
        let at = |key: &K| key.as_ref().to_vec();
        let after = |key: &K| [key.as_ref(), &[0]].concat();
        let start = match bounds.start_bound() {
            Bound::Included(key) => at(key),
            Bound::Excluded(key) => after(key),
            Bound::Unbounded => Vec::new(),
        };
        let end = match bounds.end_bound() {
            Bound::Included(key) => Some(after(key)),
            Bound::Excluded(key) => Some(at(key)),
            Bound::Unbounded => None,
        };
        Self { start, end }
    }

    /// One key.
    pub fn only(key: impl AsRef<[u8]>) -> Self {
        Self::new(key.as_ref()..=key.as_ref())
    }

    /// The keys of every name below `name`, which is itself left out.
    pub fn below(name: &Name) -> Self {
        let key = name.key();
        Self::new([&key[..], b"."].concat()..[&key[..], b"/"].concat())
    }

    /// The part of the range from `key` on.
    #[must_use]
    pub fn starting_at(mut self, key: &[u8]) -> Self {
        if *key > *self.start {
            self.start = key.to_vec();
        }
        self
    }

    /// The keys that are in both ranges.
    #[must_use]
    pub fn within(self, other: &Self) -> Self {
        let end = self.end().into_iter().chain(other.end()).min().map(Vec::from);
        Self { end, ..self }.starting_at(other.start())
    }

    /// The least key inside, unless the range is empty.
    pub fn start(&self) -> &[u8] {
        &self.start
    }

    /// The least key above the range, if it has an end.
    pub fn end(&self) -> Option<&[u8]> {
        self.end.as_deref()
    }

    /// Whether `key` is inside.
    pub fn contains(&self, key: &[u8]) -> bool {
        self.start() <= key && !self.ends_before(key)
    }

    /// Whether the range lies wholly below `key`.
    #[inline]
    pub fn ends_before(&self, key: &[u8]) -> bool {
        self.end().is_some_and(|end| end <= key)
    }

    /// Whether some key from `min` to `max`, both included, is inside.
    pub fn touches(&self, min: &[u8], max: &[u8]) -> bool {
        self.start() <= max && !self.ends_before(min.max(self.start()))
    }
}
