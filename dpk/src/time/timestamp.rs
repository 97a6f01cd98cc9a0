//! UTC seconds.

use core::fmt;
use core::str::FromStr;

use super::{Day, SECONDS_PER_DAY, has_shape};
use crate::{Error, Result};

const EPOCH_UNIX: i64 = 1_767_225_600;

/// A UTC second in the years 0 to 9999, written `YYYY-MM-DDTHH:MM:SSZ`.
///
/// [`FromStr`] takes that spelling alone, as the formats demand. For what people type, there is
/// [`parse_typed`](Self::parse_typed).
///
/// ```
/// let time: dpk::Timestamp = "2026-10-27T04:12:09Z".parse()?;
/// assert_eq!(time.seconds(), 25_848_729);
/// assert_eq!(time.day().to_string(), "2026-10-27");
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub(super) i64);

impl Timestamp {
    /// The earliest second that a record can hold, 2026-01-01T00:00:00Z.
    pub const EPOCH: Self = Self(0);
    /// The earliest second, 0000-01-01T00:00:00Z.
    pub const MIN: Self = Self(Day::MIN.0 as i64 * SECONDS_PER_DAY);
    /// The latest second, 9999-12-31T23:59:59Z.
    pub const MAX: Self = Self((Day::MAX.0 as i64 + 1) * SECONDS_PER_DAY - 1);

    /// Returns the system clock's time, or `None` where there is no clock: without the `std`
    /// feature, and on `wasm32-unknown-unknown`.
    pub fn now() -> Option<Self> {
        #[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
        return Self::from_unix(std::time::UNIX_EPOCH.elapsed().ok()?.as_secs().try_into().ok()?);
        #[cfg(not(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown")))))]
        None
    }

    /// Returns the time `seconds` after [`EPOCH`](Self::EPOCH), if it is in range.
    pub fn from_seconds(seconds: i64) -> Option<Self> {
        (Self::MIN.0..=Self::MAX.0).contains(&seconds).then_some(Self(seconds))
    }

    /// Returns the time `seconds` after 1970-01-01T00:00:00Z, if it is in range.
    pub fn from_unix(seconds: i64) -> Option<Self> {
        Self::from_seconds(seconds.checked_sub(EPOCH_UNIX)?)
    }

    /// Returns the number of seconds since [`EPOCH`](Self::EPOCH), which is negative before it.
    pub fn seconds(self) -> i64 {
        self.0
    }

    /// Returns the number of seconds since 1970-01-01T00:00:00Z.
    pub fn unix(self) -> i64 {
        self.0 + EPOCH_UNIX
    }

    /// Returns the day that holds this second.
    pub fn day(self) -> Day {
        Day(self.0.div_euclid(SECONDS_PER_DAY) as i32)
    }

    /// Returns the time `seconds` later, or earlier if negative, stopping at the ends of the range.
    #[must_use]
    pub fn saturating_add(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds)).clamp(Self::MIN, Self::MAX)
    }

    /// Returns the hour, minute and second within the day.
    pub(crate) fn clock(self) -> [i64; 3] {
        let second = self.0.rem_euclid(SECONDS_PER_DAY);
        [second / 3600, second / 60 % 60, second % 60]
    }

    pub(crate) fn from_civil(time: jiff::civil::DateTime) -> Option<Self> {
        let since_midnight = time.time().duration_since(jiff::civil::Time::midnight());
        Some(Day::from_date(time.date())?.start().saturating_add(since_midnight.as_secs()))
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // jiff would read a leap second as second 59.
        let is_well_formed = has_shape(text, "0000-00-00T00:00:00Z") && !text.ends_with("60Z");
        let time = if is_well_formed { text.trim_end_matches('Z').parse().ok() } else { None };
        time.and_then(Self::from_civil)
            .ok_or_else(|| Error::unreadable(text, "a UTC time (YYYY-MM-DDTHH:MM:SSZ)"))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [hour, minute, second] = self.clock();
        write!(f, "{}T{hour:02}:{minute:02}:{second:02}Z", self.day())
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(Timestamp);
