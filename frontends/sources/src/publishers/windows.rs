//! Cuts a stream into windows of time, each of which is stored as a segment.

use dpk::{Error, ErrorKind, Result, Span, Timestamp};

/// Windows end on marks that are this far apart.
const MARK_SECONDS: i64 = 600;
const HOUR_SECONDS: i64 = 3600;
/// How far a publisher's clock may be ahead of ours.
pub(super) const MAX_SKEW_SECONDS: i64 = 300;
/// The pipeline's state has room for the windows of this many days.
const MAX_BACKFILL_DAYS: usize = 31;

/// Returns the ten-minute mark at or before `time`.
pub(super) fn mark_before(time: Timestamp) -> Timestamp {
    time.saturating_add(-time.seconds().rem_euclid(MARK_SECONDS))
}

/// Returns the end of the window that begins at `start`. That is the next mark, but a run that is
/// catching up takes the rest of the hour, once that has been over for an hour.
pub(super) fn end_of(start: Timestamp, now: Timestamp) -> Timestamp {
    let hour_end = start.saturating_add(HOUR_SECONDS - start.seconds().rem_euclid(HOUR_SECONDS));
    if hour_end.saturating_add(HOUR_SECONDS) <= now {
        hour_end
    } else {
        mark_before(start).saturating_add(MARK_SECONDS)
    }
}

pub(super) fn check_backfill(days: Span) -> Result<()> {
    let is_too_long = days.days().nth(MAX_BACKFILL_DAYS).is_some();
    if is_too_long {
        let cause = format_args!("a stream is fetched {MAX_BACKFILL_DAYS} days at a time at most");
        return Err(Error::new(ErrorKind::Limit, cause));
    }
    Ok(())
}
