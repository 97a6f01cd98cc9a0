//! The cursor of a publisher with a file a day, where a day may come late or never.

use std::collections::BTreeSet;

use dpk::store::WritableStore;
use dpk::{Day, Error, ErrorKind, Result, Span, Timestamp};
use dpk_writer::live::Run;
use serde::{Deserialize, Serialize};

/// A file may have a gigabyte.
const FILES_A_RUN: usize = 7;
const FAILURES_A_RUN: usize = 10;
/// How long a file that cannot be used is tried again.
const PATIENCE_DAYS: i32 = 7;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cursor {
    next: Option<Day>,
    /// Earlier days that may yet come.
    open: BTreeSet<Day>,
    /// What marks the last few files, where two days may serve one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    recent: Vec<String>,
}

/// In hours from the end of a day.
pub(super) struct Schedule {
    /// From then on, later days do not wait for it.
    pub(super) overdue: i64,
    /// From then on, it is a gap.
    pub(super) missing: i64,
    /// With no cursor, how many days are read.
    pub(super) first_days: i32,
}

/// `read` stores a day, and says whether the publisher has it.
pub(super) fn follow<S: WritableStore>(
    mut cursor: Cursor,
    schedule: &Schedule,
    run: &mut Run<'_, S>,
    mut read: impl FnMut(Day, &mut Vec<String>, &mut Run<'_, S>) -> Result<bool>,
) -> Result<()> {
    let now = run.now();
    let mut files = 0;
    let mut failures = 0;
    let mut last_error = None;
    let first =
        run.through().map_or(now.day().saturating_add(-schedule.first_days), Timestamp::day);
    let next = *cursor.next.get_or_insert(first.max(Day::EPOCH));
    run.advance(&cursor)?;
    for day in Vec::from_iter(cursor.open.iter().copied().chain(days_over(next, now))) {
        if files == FILES_A_RUN || failures == FAILURES_A_RUN {
            run.note(format_args!("the next run goes on from {day}"));
            break;
        }
        let hours = (now.seconds() - day.span().end().seconds()) / 3600;
        let outcome = read(day, &mut cursor.recent, run);
        let is_settled = match &outcome {
            Ok(true) => true,
            Ok(false) if hours < schedule.overdue => break,
            Ok(false) => hours >= schedule.missing,
            Err(error) => is_hopeless(error, day, now),
        };
        match &outcome {
            Ok(true) => files += 1,
            Ok(false) if is_settled => {
                run.warn(format_args!("{day} was never published, and is a gap"));
            }
            Ok(false) => run.warn(format_args!("{day} is overdue")),
            Err(error) => {
                run.fail(error.clone().context(day));
                // Only what took time counts: not a refusal, nor one failed listing told again.
                let is_repeat = last_error.replace(error.clone()).as_ref() == Some(error);
                failures += usize::from(!is_repeat && error.kind() != ErrorKind::Denied);
            }
        }
        cursor.open.retain(|&open| open != day);
        cursor.open.extend((!is_settled).then_some(day));
        cursor.next = cursor.next.max(Some(day.saturating_add(1)));
        // A day that failed becomes an open one only once a later day gets through.
        if outcome.is_ok() || is_settled {
            run.advance(&cursor)?;
        }
    }
    Ok(())
}

pub(super) fn backfill<S: WritableStore>(
    days: Span,
    run: &mut Run<'_, S>,
    mut read: impl FnMut(Day, &mut Run<'_, S>) -> Result<bool>,
) -> Result<()> {
    let today = run.now().day();
    for day in days.days().take_while(|&day| day <= today) {
        match read(day, run) {
            Ok(true) => {}
            Ok(false) => run.warn(format_args!("the publisher has nothing for {day}")),
            Err(error) if error.kind() == ErrorKind::InvalidInput => run.fail(error),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// From `first` to yesterday.
pub(super) fn days_over(first: Day, now: Timestamp) -> impl Iterator<Item = Day> {
    Span::new(first.start(), now.day().start()).into_iter().flat_map(Span::days)
}

/// A host that is down is waited for without end, but not one that keeps sending the same bad file.
pub(super) fn is_hopeless(error: &Error, day: Day, now: Timestamp) -> bool {
    error.kind() == ErrorKind::InvalidInput && is_long_past(day, now)
}

pub(super) fn is_long_past(day: Day, now: Timestamp) -> bool {
    now.day() > day.saturating_add(PATIENCE_DAYS)
}
