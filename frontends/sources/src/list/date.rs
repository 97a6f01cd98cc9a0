use std::collections::BTreeSet;
use std::path::Path;

use dpk::{Day, Error, ErrorKind, Month, Result};

/// The day that a file's name mentions. The folders above the file are not looked at.
///
/// The year comes first: `2026-01-14`, `2026_01_14`, `2026.1.14` or `20260114`, and a time may
/// follow.
///
/// ```
/// use dpk_sources::list::day_in_name;
///
/// assert_eq!(day_in_name("nrd/com-20260114.txt.gz".as_ref())?, "2026-01-14".parse()?);
/// assert!(day_in_name("01-02-2026.txt".as_ref()).is_err());
/// # Ok::<(), dpk::Error>(())
/// ```
///
/// # Errors
///
/// [`InvalidInput`](ErrorKind::InvalidInput) if the name holds no date, or two different ones.
pub fn day_in_name(path: &Path) -> Result<Day> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let days: BTreeSet<Day> = name
        .char_indices()
        .filter(|&(at, _)| !name[..at].ends_with(|before: char| before.is_ascii_digit()))
        .filter_map(|(at, _)| leading_day(&name[at..]).map(|(day, _)| day))
        .collect();

    let mut days = days.into_iter();
    let cause = match (days.next(), days.next()) {
        (Some(day), None) => return Ok(day),
        (Some(one), Some(other)) => format!("its name holds two dates, {one} and {other}"),
        (None, _) => "its name holds no date such as 2026-01-14 or 20260114".into(),
    };
    let message = format!("{cause}; give the day with --date YYYY-MM-DD");
    Err(Error::new(ErrorKind::InvalidInput, message).context(path.display()))
}

/// Reads a day written with the year first, such as `2026/01/14`, `2026.1.14` or `20260114`.
///
/// ```
/// use dpk_sources::list::parse_day;
///
/// assert_eq!(parse_day("2026/1/14"), Some("2026-01-14".parse()?));
/// assert_eq!(parse_day("01/02/2026"), None);
/// # Ok::<(), dpk::Error>(())
/// ```
pub fn parse_day(text: &str) -> Option<Day> {
    leading_day(text.trim()).and_then(|(day, rest)| rest.is_empty().then_some(day))
}

/// Reads a month written with the year first, such as `2026/9` or `202609`.
///
/// ```
/// assert_eq!(dpk_sources::list::parse_month("2026/9"), Some("2026-09".parse()?));
/// # Ok::<(), dpk::Error>(())
/// ```
pub fn parse_month(text: &str) -> Option<Month> {
    let text = text.trim();
    let separator = text.matches(|it: char| !it.is_ascii_digit()).next().unwrap_or_default();
    parse_day(&format!("{text}{separator}01")).map(Day::month)
}

/// The day that `text` starts with, and what follows it.
fn leading_day(text: &str) -> Option<(Day, &str)> {
    let (digits, rest) = split_digits(text);
    let (year, month, day, rest) = match digits.len() {
        // Hours, minutes and seconds may follow with nothing between.
        8 | 10 | 12 | 14 => (&digits[..4], &digits[4..6], &digits[6..8], &text[8..]),
        4 => {
            let separator = rest.chars().next().filter(|next| "-_./ ".contains(*next))?;
            let (month, rest) = split_digits(&rest[1..]);
            let (day, rest) = split_digits(rest.strip_prefix(separator)?);
            (month.len() <= 2 && day.len() <= 2).then_some((digits, month, day, rest))?
        }
        _ => return None,
    };
    // Any other year is more likely a serial number or a Unix time.
    let year = year.parse().ok().filter(|year| (1985..2100).contains(year))?;
    Some((Day::new(year, month.parse().ok()?, day.parse().ok()?)?, rest))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
