//! Stretches of time.

use core::fmt;

use super::{Day, Timestamp};

/// A stretch of time that includes its start and excludes its end.
///
/// ```
/// use dpk::Span;
///
/// let night = Span::new("2026-10-26T22:00:00Z".parse()?, "2026-10-27T06:00:00Z".parse()?).unwrap();
/// assert_eq!(night.days().count(), 2);
/// assert!(!night.contains(night.end()));
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Span {
    pub(super) start: Timestamp,
    pub(super) end: Timestamp,
}

impl Span {
    /// All the time that a [`Timestamp`] can hold.
    pub const ALL: Self = Self { start: Timestamp::MIN, end: Timestamp::MAX };

    /// Returns the span from `start` to `end`, unless it would be empty.
    pub fn new(start: Timestamp, end: Timestamp) -> Option<Self> {
        (start < end).then_some(Self { start, end })
    }

    /// Returns the first second of the span.
    pub fn start(self) -> Timestamp {
        self.start
    }

    /// Returns the first second after the span.
    pub fn end(self) -> Timestamp {
        self.end
    }

    /// Returns whether `time` is inside the span.
    pub fn contains(self, time: Timestamp) -> bool {
        self.start <= time && time < self.end
    }

    /// Returns whether all of `other` is inside the span.
    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Returns whether some second is in both spans.
    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// Returns each day that the span touches, in order.
    pub fn days(self) -> impl DoubleEndedIterator<Item = Day> {
        (self.start.day().0..=self.end.saturating_add(-1).day().0).map(Day)
    }
}

impl<'de> serde::Deserialize<'de> for Span {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct Unchecked {
            start: Timestamp,
            end: Timestamp,
        }
        let Unchecked { start, end } = Unchecked::deserialize(deserializer)?;
        Self::new(start, end).ok_or_else(|| serde::de::Error::custom("a span ends after it starts"))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.start, self.end)
    }
}
