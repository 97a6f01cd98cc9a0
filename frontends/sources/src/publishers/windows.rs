//! Where a stream's windows end.

use dpk::{Error, ErrorKind, Result, Span, Timestamp};

const MARK: i64 = 600;
const HOUR: i64 = 3600;
/// How far a publisher's clock may be ahead.
pub(super) const MAX_SKEW: i64 = 300;
/// The state has room for the windows of so many days.
const MAX_BACKFILL_DAYS: usize = 31;

/// The ten-minute mark at or before `time`.
pub(super) fn mark_before(time: Timestamp) -> Timestamp {
    time.saturating_add(-time.seconds().rem_euclid(MARK))
}

/// The next mark, or the end of the hour once that has been over for an hour.
pub(super) fn end_of(start: Timestamp, now: Timestamp) -> Timestamp {
    let hour_end = start.saturating_add(HOUR - start.seconds().rem_euclid(HOUR));
    if hour_end.saturating_add(HOUR) <= now {
        hour_end
    } else {
        mark_before(start).saturating_add(MARK)
    }
}

pub(super) fn check_backfill(days: Span) -> Result<()> {
    if days.days().nth(MAX_BACKFILL_DAYS).is_none() {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Limit,
        format_args!("a stream is fetched {MAX_BACKFILL_DAYS} days at a time at most"),
    ))
}
