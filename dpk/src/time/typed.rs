//! Times as people type them. The formats themselves take one spelling each, through `FromStr`.

use alloc::format;

use super::{Day, Month, Timestamp};
use crate::{Error, Result};

impl Timestamp {
    /// Reads a time as people type it: a [day](Day::parse_typed) (its midnight), RFC 3339 with any offset, a time
    /// without an offset (taken as UTC), or an age such as `90m`, `6h`, `7d` or `2w` before `now`.
    ///
    /// ```
    /// use dpk::Timestamp;
    ///
    /// let now = "2026-10-27T12:00:00Z".parse()?;
    /// let parse = |text| Timestamp::parse_typed(text, now).map(|time| time.to_string());
    /// assert_eq!(parse("6h")?, "2026-10-27T06:00:00Z");
    /// assert_eq!(parse("2026-10-27T05:45:00+05:45")?, "2026-10-27T00:00:00Z");
    /// # Ok::<(), dpk::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for anything else.
    pub fn parse_typed(text: &str, now: Self) -> Result<Self> {
        let text = text.trim();
        if let Some(day) = now.day().relative_by_word(text).or_else(|| whole_day(text)) {
            return Ok(day.start());
        }
        let expected = "a time (such as 2026-10-26, 2026-10-26T08:00:00Z, 6h or 7d)";
        Self::from_typed_date(text)
            .or_else(|| now.minus_age(text))
            .ok_or_else(|| Error::unreadable(text, expected))
    }

    fn from_typed_date(text: &str) -> Option<Self> {
        let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
        let offset = match pieces.to_numeric_offset() {
            Some(offset) => offset.seconds(),
            // There is no zone database to say what `[Asia/Tokyo]` alone means.
            None if pieces.time_zone_annotation().is_some() => return None,
            None => 0,
        };
        let local = Self::from_civil(pieces.date().to_datetime(pieces.time().unwrap_or_default()))?;
        Self::from_seconds(local.seconds() - i64::from(offset))
    }

    fn minus_age(self, age: &str) -> Option<Self> {
        // jiff reads `08:30:00` and `+6h` as spans, but whoever types them does not mean an age.
        if age.contains([':', '+']) {
            return None;
        }
        let span = age.parse::<jiff::Span>().ok()?.abs();
        let age = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
        Some(self.saturating_add(-age.as_secs()))
    }
}

impl Day {
    /// Reads a day as people type it: with the year first, such as `2026/01/14`, `2026.1.14` or `20260114`;
    /// as `today` or `yesterday`; or as any [time](Timestamp::parse_typed) within it.
    ///
    /// ```
    /// use dpk::Day;
    ///
    /// let now = "2026-01-15T12:00:00Z".parse()?;
    /// assert_eq!(Day::parse_typed("2026/1/14", now)?, Day::parse_typed("yesterday", now)?);
    /// assert!(Day::parse_typed("01/02/2026", now).is_err());
    /// # Ok::<(), dpk::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for anything else.
    pub fn parse_typed(text: &str, now: Timestamp) -> Result<Self> {
        (Timestamp::parse_typed(text, now).map(Timestamp::day))
            .map_err(|_| Error::unreadable(text, "a day (YYYY-MM-DD, or today or yesterday)"))
    }

    /// Reads the day that `text` starts with, and returns it with the rest of the text. This finds
    /// dates in file names.
    ///
    /// The year comes first, and must be from 1985 to 2099. The month and the day follow either
    /// directly, or each after the same one of `-`, `_`, `.`, `/` and a space.
    ///
    /// ```
    /// let (day, rest) = dpk::Day::parse_prefix("2026_1_14.txt").unwrap();
    /// assert_eq!((day.to_string().as_str(), rest), ("2026-01-14", ".txt"));
    /// assert_eq!(dpk::Day::parse_prefix("1767225600.txt"), None);
    /// ```
    pub fn parse_prefix(text: &str) -> Option<(Self, &str)> {
        let (digits, rest) = split_digits(text);
        let (year, month, day, rest) = match digits.len() {
            // Hours, minutes and seconds may follow with nothing between.
            8 | 10 | 12 | 14 => (&digits[..4], &digits[4..6], &digits[6..8], &text[8..]),
            4 => {
                let separator = rest.chars().next().filter(|next| "-_./ ".contains(*next))?;
                let (month, rest) = split_digits(&rest[1..]);
                let (day, rest) = split_digits(rest.strip_prefix(separator)?);
                if month.len() > 2 || day.len() > 2 {
                    return None;
                }
                (digits, month, day, rest)
            }
            _ => return None,
        };
        // Any other year is more likely a serial number or a Unix time.
        let year = year.parse().ok().filter(|year| (1985..2100).contains(year))?;
        Some((Self::new(year, month.parse().ok()?, day.parse().ok()?)?, rest))
    }

    fn relative_by_word(self, word: &str) -> Option<Self> {
        if word.eq_ignore_ascii_case("today") {
            Some(self)
        } else if word.eq_ignore_ascii_case("yesterday") {
            Some(self.saturating_add(-1))
        } else {
            None
        }
    }
}

impl Month {
    /// Reads a month as people type it, with the year first.
    ///
    /// ```
    /// assert_eq!(dpk::Month::parse_typed("2026/9")?, dpk::Month::parse_typed("202609")?);
    /// # Ok::<(), dpk::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for anything else.
    pub fn parse_typed(text: &str) -> Result<Self> {
        let text = text.trim();
        // The month is read as its first day, written with the same separator.
        let separator =
            text.matches(|character: char| !character.is_ascii_digit()).next().unwrap_or_default();
        (whole_day(&format!("{text}{separator}01")).map(Day::month))
            .ok_or_else(|| Error::unreadable(text, "a month (YYYY-MM)"))
    }
}

fn whole_day(text: &str) -> Option<Day> {
    Day::parse_prefix(text).and_then(|(day, rest)| rest.is_empty().then_some(day))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
