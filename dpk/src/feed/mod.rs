//! What makes a record a row of a feed, and the files that go with one. `spec/feed.md` has the rules.

mod facts;
mod judge;
mod summary;

pub use facts::Facts;
pub use judge::{Class, first_seen, is_corroborated, judge};
pub use summary::{SuffixCount, Summary};

use crate::Timestamp;

/// The longest that a certificate lives, in days. Until a corpus is this old, a name may be new to
/// it only because its certificate was renewed.
pub const CENSORED_DAYS: i32 = 200;

/// A certificate that is older than this many seconds is not a new domain's first.
pub const MAX_CERTIFICATE_AGE: u64 = 7 * 86_400;

/// Returns the lowest key that a time copy can have at `time`. Such keys span 136 years, and a time
/// outside them gets the nearest one.
pub fn time_key(time: Timestamp) -> [u8; 4] {
    (time.seconds().clamp(0, u32::MAX.into()) as u32).to_be_bytes()
}
