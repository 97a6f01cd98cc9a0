//! Finds a date in a file's name.

use std::collections::BTreeSet;
use std::path::Path;

use dpk::{Day, Error, ErrorKind, Result};

/// Returns the day that a file's name mentions. The folders above the file are ignored.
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
/// Fails with [`InvalidInput`](ErrorKind::InvalidInput) if the name holds no date, or two different
/// ones.
pub fn day_in_name(path: &Path) -> Result<Day> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut days = BTreeSet::new();
    for (index, _) in name.char_indices() {
        // A date cannot start in the middle of a longer number.
        let follows_digit = name[..index].ends_with(|before: char| before.is_ascii_digit());
        if !follows_digit && let Some((day, _)) = Day::parse_prefix(&name[index..]) {
            days.insert(day);
        }
    }

    let mut days = days.into_iter();
    let cause = match (days.next(), days.next()) {
        (Some(day), None) => return Ok(day),
        (Some(one), Some(other)) => format!("its name holds two dates, {one} and {other}"),
        (None, _) => "its name holds no date such as 2026-01-14 or 20260114".into(),
    };
    let message = format!("{cause}; give the day yourself");
    Err(Error::new(ErrorKind::InvalidInput, message).context(path.display()))
}
