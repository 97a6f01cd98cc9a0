//! UTC days.

use core::fmt;
use core::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::Date;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{SECONDS_PER_DAY, Span, Timestamp, has_shape};
use crate::{Error, Result};

const EPOCH_DATE: Date = Date::constant(2026, 1, 1);

/// A UTC day in the years 0 to 9999, written `YYYY-MM-DD`.
///
/// ```
/// let day: dpk::Day = "2026-10-26".parse()?;
/// assert_eq!(day.number(), 298);
/// assert_eq!(day.start().to_string(), "2026-10-26T00:00:00Z");
/// # Ok::<(), dpk::Error>(())
/// ```
///
/// A day is not a [`Timestamp`]. To compare the two, say which of its seconds is meant:
///
/// ```
/// # use dpk::{Day, Timestamp};
/// assert!(Day::EPOCH.start() == Timestamp::EPOCH);
/// ```
///
/// ```compile_fail,E0308
/// # use dpk::{Day, Timestamp};
/// assert!(Day::EPOCH == Timestamp::EPOCH);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(pub(super) i32);

impl Day {
    /// The earliest day that a record can hold, 2026-01-01.
    pub const EPOCH: Self = Self(0);
    /// The earliest day, 0000-01-01.
    pub const MIN: Self = Self(-739_982);
    /// The latest day, 9999-12-31.
    pub const MAX: Self = Self(2_912_442);

    /// Returns the current day in UTC, by the system clock.
    ///
    /// It needs the `std` feature, and is absent on `wasm32-unknown-unknown`, which has no clock.
    /// Code for every target can use [`Timestamp::now`]. A clock that is set before 1970 or after
    /// 9999 gives [`MIN`](Self::MIN).
    ///
    /// ```
    /// let today = dpk::Day::today();
    /// let last_week = today.saturating_add(-7);
    /// assert!(last_week < today);
    /// ```
    #[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
    pub fn today() -> Self {
        Timestamp::now().map_or(Self::MIN, Timestamp::day)
    }

    /// Returns the day with this date, if it exists.
    pub fn new(year: i16, month: i8, day: i8) -> Option<Self> {
        Self::from_date(Date::new(year, month, day).ok()?)
    }

    /// Returns the day `number` days after [`EPOCH`](Self::EPOCH), if it is in range.
    pub fn from_number(number: i64) -> Option<Self> {
        let day = Self(i32::try_from(number).ok()?);
        (Self::MIN..=Self::MAX).contains(&day).then_some(day)
    }

    /// Returns the number of days since [`EPOCH`](Self::EPOCH), which is negative before it.
    pub fn number(self) -> i64 {
        self.0.into()
    }

    /// Returns the day `days` later, or earlier if negative, stopping at the ends of the range.
    #[must_use]
    pub fn saturating_add(self, days: i32) -> Self {
        Self(self.0.saturating_add(days)).clamp(Self::MIN, Self::MAX)
    }

    /// Returns the midnight that starts the day.
    pub fn start(self) -> Timestamp {
        Timestamp(self.number() * SECONDS_PER_DAY)
    }

    /// Returns the day from midnight to midnight.
    pub fn span(self) -> Span {
        Span { start: self.start(), end: self.start().saturating_add(SECONDS_PER_DAY) }
    }

    /// Returns sorted `days` in a form that prints their number and their runs, or else `none`.
    ///
    /// ```
    /// # use dpk::Day;
    /// let days = [1, 4, 5].map(|number| Day::EPOCH.saturating_add(number));
    /// assert_eq!(Day::display_runs(&days).to_string(), "3 days: 2026-01-02 2026-01-05..2026-01-06");
    /// ```
    pub fn display_runs(days: &[Self]) -> impl fmt::Display {
        Runs(days)
    }

    pub(crate) fn from_date(date: Date) -> Option<Self> {
        Self::from_number(date.duration_since(EPOCH_DATE).as_secs() / SECONDS_PER_DAY)
    }

    pub(crate) fn date(self) -> Date {
        EPOCH_DATE.saturating_add(SignedDuration::from_secs(self.start().0))
    }
}

struct Runs<'a>(&'a [Day]);

impl fmt::Display for Runs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            0 => f.write_str("none")?,
            1 => f.write_str("1 day:")?,
            count => write!(f, "{count} days:")?,
        }
        for run in self.0.chunk_by(|day, next| day.saturating_add(1) == *next) {
            write!(f, " {}", run[0])?;
            if let [_, .., last] = run {
                write!(f, "..{last}")?;
            }
        }
        Ok(())
    }
}

impl FromStr for Day {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let date = if has_shape(text, "0000-00-00") { text.parse().ok() } else { None };
        date.and_then(Self::from_date).ok_or_else(|| Error::unreadable(text, "a day (YYYY-MM-DD)"))
    }
}

impl Day {
    /// Calls `take` with the day as `YYYY-MM-DD`. A list as JSON or CSV has several days in every
    /// row, so the digits are written without the formatting machinery.
    fn with_text<T>(self, take: impl FnOnce(&str) -> T) -> T {
        let date = self.date();
        let mut text = *b"0000-00-00";
        write_digits(&mut text[..4], date.year().unsigned_abs());
        write_digits(&mut text[5..7], date.month().unsigned_abs().into());
        write_digits(&mut text[8..], date.day().unsigned_abs().into());
        take(str::from_utf8(&text).expect("digits and hyphens are ASCII"))
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_text(|text| f.write_str(text))
    }
}

/// Fills `digits` with the last decimal digits of `number`.
#[inline]
fn write_digits(digits: &mut [u8], mut number: u16) {
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
}

impl fmt::Debug for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Day {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_text(|text| serializer.serialize_str(text))
    }
}

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::deserialize(deserializer)
    }
}
