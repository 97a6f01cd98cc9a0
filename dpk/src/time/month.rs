//! Calendar months.

use core::fmt;
use core::str::FromStr;

use super::{Day, Span, has_shape};
use crate::{Error, Result};

/// A calendar month in UTC, written `YYYY-MM`.
///
/// ```
/// let month: dpk::Month = "2026-09".parse()?;
/// assert_eq!(month.span().days().count(), 30);
/// assert_eq!("2026-09-30".parse::<dpk::Day>()?.month(), month);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Month(Day);

impl Month {
    /// Returns the first day of the month.
    pub fn first_day(self) -> Day {
        self.0
    }

    /// Returns the time from the start of the month's first day to the end of its last.
    pub fn span(self) -> Span {
        let last = self.0.saturating_add(i32::from(self.0.date().days_in_month()) - 1);
        Span { start: self.0.start(), end: last.span().end() }
    }
}

impl Day {
    /// Returns the month that the day is in.
    pub fn month(self) -> Month {
        Month(self.saturating_add(1 - i32::from(self.date().day())))
    }
}

impl FromStr for Month {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read_first_day = || Day::new(text[..4].parse().ok()?, text[5..].parse().ok()?, 1);
        let first_day = if has_shape(text, "0000-00") { read_first_day() } else { None };
        first_day.map(Self).ok_or_else(|| Error::unreadable(text, "a month (YYYY-MM)"))
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}", self.0.date().year(), self.0.date().month())
    }
}

impl fmt::Debug for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(Month);
