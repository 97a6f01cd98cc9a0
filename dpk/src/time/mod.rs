//! UTC days and seconds, counted from the corpus epoch, 2026-01-01T00:00:00Z.

mod day;
mod moment;
mod month;
mod span;
mod timestamp;
mod typed;

pub use day::Day;
pub use moment::{Moment, Precision, Tick};
pub use month::Month;
pub use span::Span;
pub use timestamp::Timestamp;

const SECONDS_PER_DAY: i64 = 86_400;

/// Whether `text` is `pattern` with a digit for each `0`. jiff alone accepts more spellings than
/// the formats do.
fn has_shape(text: &str, pattern: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| {
        if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted }
    };
    text.len() == pattern.len() && text.bytes().zip(pattern.bytes()).all(fits)
}
