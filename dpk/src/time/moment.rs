//! Times whose precision depends on the source that gave them.

use core::fmt;
use core::str::FromStr;

use super::{Day, Span, Timestamp};
use crate::{Error, Result, varint};

spelled_enum! {
    /// The unit in which a source dates what it sees.
    pub enum Precision: "a precision" {
        /// The source dates to the second.
        Second = "second",
        /// The source dates to the UTC day.
        Day = "day",
    }
}

/// A time as a record stores it. It is a count from the epoch, in a unit that only the source
/// registry knows, and becomes a day or a second only through [`resolve`](Self::resolve).
///
/// ```
/// use dpk::{Precision, Tick};
///
/// let tick = Tick::new(298).unwrap();
/// assert_eq!(tick.resolve(Precision::Day).unwrap().to_string(), "2026-10-26");
/// assert_eq!(tick.resolve(Precision::Second).unwrap().to_string(), "2026-01-01T00:04:58Z");
/// ```
///
/// ```compile_fail,E0277
/// let day: dpk::Day = dpk::Tick::new(298).unwrap().into();
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Tick(pub(crate) u64);

impl Tick {
    /// Returns the tick with this count, unless it is above 2^53 - 1.
    #[inline]
    pub fn new(count: u64) -> Option<Self> {
        (count <= varint::MAX).then_some(Self(count))
    }

    /// Returns the count, without its unit.
    #[inline]
    pub fn get(self) -> u64 {
        self.0
    }

    /// Returns the day or second that the tick stands for, unless it is after the year 9999.
    pub fn resolve(self, precision: Precision) -> Option<Moment> {
        let count = i64::try_from(self.0).ok()?;
        match precision {
            Precision::Second => Timestamp::from_seconds(count).map(Moment::Second),
            Precision::Day => Day::from_number(count).map(Moment::Day),
        }
    }
}

impl<'de> serde::Deserialize<'de> for Tick {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let count = u64::deserialize(deserializer)?;
        Self::new(count).ok_or_else(|| serde::de::Error::custom("a tick is at most 2^53 - 1"))
    }
}

/// The time at which something was seen, at the precision of the source that saw it. A day stands
/// for all of its seconds, and never prints as a time of day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    /// The sighting was in this second.
    Second(Timestamp),
    /// The sighting was at some time on this day.
    Day(Day),
}

impl Moment {
    /// Returns whether this is a day or a second.
    pub fn precision(self) -> Precision {
        match self {
            Self::Second(_) => Precision::Second,
            Self::Day(_) => Precision::Day,
        }
    }

    /// Returns the seconds that the moment stands for.
    pub fn span(self) -> Span {
        match self {
            Self::Second(start) => Span { start, end: start.saturating_add(1) },
            Self::Day(day) => day.span(),
        }
    }

    /// Returns the day that holds the moment.
    pub fn day(self) -> Day {
        self.span().start.day()
    }

    /// Returns the moment as a record stores it, unless it is before 2026.
    pub fn tick(self) -> Option<Tick> {
        let count = match self {
            Self::Second(time) => time.seconds(),
            Self::Day(day) => day.number(),
        };
        count.try_into().ok().map(Tick)
    }

    /// Returns whichever of the two starts first. A second wins a tie with a day.
    #[must_use]
    pub fn earlier(self, other: Self) -> Self {
        core::cmp::min_by_key(self, other, |moment| (moment.span().start, moment.precision()))
    }

    /// Returns whichever of the two ends last. A second wins a tie with a day.
    #[must_use]
    pub fn later(self, other: Self) -> Self {
        core::cmp::min_by_key(self, other, |moment| {
            (core::cmp::Reverse(moment.span().end), moment.precision())
        })
    }
}

impl From<Day> for Moment {
    fn from(day: Day) -> Self {
        Self::Day(day)
    }
}

impl From<Timestamp> for Moment {
    fn from(time: Timestamp) -> Self {
        Self::Second(time)
    }
}

/// Reads a day or a second, as [`Display`](fmt::Display) writes them.
impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(day) = text.parse() {
            return Ok(Self::Day(day));
        }
        let expected = "a day (YYYY-MM-DD) or a UTC time (YYYY-MM-DDTHH:MM:SSZ)";
        text.parse().map(Self::Second).map_err(|_| Error::unreadable(text, expected))
    }
}

impl serde::Serialize for Moment {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Second(time) => serde::Serialize::serialize(time, serializer),
            Self::Day(day) => serde::Serialize::serialize(day, serializer),
        }
    }
}

impl<'de> serde::Deserialize<'de> for Moment {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::deserialize(deserializer)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Second(time) => time.fmt(f),
            Self::Day(day) => day.fmt(f),
        }
    }
}
