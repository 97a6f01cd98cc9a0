//! Follows a publisher that has one file a day, where a day's file may come late or never.

use std::collections::BTreeSet;

use dpk::store::WritableStore;
use dpk::{Day, Error, ErrorKind, Result, Span, Timestamp};
use dpk_writer::live::Run;
use serde::{Deserialize, Serialize};

/// A run reads few files, since each may have a gigabyte.
const MAX_FILES_PER_RUN: usize = 7;
const MAX_FAILURES_PER_RUN: usize = 10;
/// For how many days a file that cannot be used is tried again.
const RETRY_DAYS: i32 = 7;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct DailyCursor {
    /// The first day that has not been tried.
    next: Option<Day>,
    /// The earlier days whose files may still come.
    open: BTreeSet<Day>,
    /// The fingerprints of the last few files, for a publisher that may serve one file for two
    /// days.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    recent: Vec<String>,
}

impl DailyCursor {
    /// Moves past `day`, which stays open for later runs unless it is settled.
    fn pass(&mut self, day: Day, is_settled: bool) {
        if is_settled {
            self.open.remove(&day);
        } else {
            self.open.insert(day);
        }
        self.next = self.next.max(Some(day.saturating_add(1)));
    }
}

/// When a publisher's files are expected. Hours are counted from the end of a file's day.
pub(super) struct Schedule {
    /// From then on, later days do not wait for a file that has not come.
    pub(super) overdue_after_hours: i64,
    /// From then on, a file that has not come is a gap.
    pub(super) missing_after_hours: i64,
    /// How many past days the first run reads.
    pub(super) first_run_days: i32,
}

/// Reads the days that are due, and advances the cursor.
///
/// `read` stores one day, and returns whether the publisher has it. It may also update the
/// fingerprints of recent files.
pub(super) fn follow<S: WritableStore>(
    mut cursor: DailyCursor,
    schedule: &Schedule,
    run: &mut Run<'_, S>,
    mut read: impl FnMut(Day, &mut Vec<String>, &mut Run<'_, S>) -> Result<bool>,
) -> Result<()> {
    let now = run.now();
    let next = trusted(cursor.next, run).unwrap_or_else(|| first_day(run, schedule.first_run_days));
    cursor.open.retain(|&day| day < next);
    cursor.next = Some(next);
    run.advance(&cursor)?;

    let due: Vec<Day> = cursor.open.iter().copied().chain(finished_days(next, now)).collect();
    let mut files = 0;
    let mut failures = 0;
    let mut last_error = None;
    for day in due {
        if files == MAX_FILES_PER_RUN || failures == MAX_FAILURES_PER_RUN {
            run.note(format_args!("the next run goes on from {day}"));
            break;
        }
        let hours_past = (now.seconds() - day.span().end().seconds()) / 3600;
        let is_settled = match read(day, &mut cursor.recent, run) {
            Ok(true) => {
                files += 1;
                true
            }
            Ok(false) if hours_past < schedule.overdue_after_hours => break,
            Ok(false) if hours_past < schedule.missing_after_hours => {
                run.warn(format_args!("{day} is overdue"));
                false
            }
            Ok(false) => {
                run.warn_of_loss(format_args!("{day} was never published, and is a gap"));
                true
            }
            Err(error) => {
                run.fail(error.clone().context(day));
                // Only failures that took time count against the limit. A refusal is quick, and a
                // repeated error is one failed listing that is reported for each day.
                if error.kind() != ErrorKind::Denied && last_error.as_ref() != Some(&error) {
                    failures += 1;
                }
                let is_given_up = is_hopeless(&error, day, now);
                last_error = Some(error);
                if !is_given_up {
                    // The cursor is not advanced here, so the day is stored as open only once a
                    // later day gets through.
                    cursor.pass(day, false);
                    continue;
                }
                true
            }
        };
        cursor.pass(day, is_settled);
        run.advance(&cursor)?;
    }
    Ok(())
}

/// Reads each of `days` that is not in the future. A file that cannot be used fails its own day
/// only.
pub(super) fn backfill<S: WritableStore>(
    days: Span,
    run: &mut Run<'_, S>,
    mut read: impl FnMut(Day, &mut Run<'_, S>) -> Result<bool>,
) -> Result<()> {
    let today = run.now().day();
    for day in days.days().take_while(|&day| day <= today) {
        match read(day, run) {
            Ok(true) => {}
            Ok(false) => run.warn_of_loss(format_args!("the publisher has nothing for {day}")),
            Err(error) if error.kind() == ErrorKind::InvalidInput => run.fail(error),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Returns the day that a run with no cursor starts from. That is where the source's data in the
/// corpus ends, or else `days_back` days ago.
pub(super) fn first_day(run: &Run<'_, impl WritableStore>, days_back: i32) -> Day {
    let day = match run.through() {
        Some(through) => through.day(),
        None => run.now().day().saturating_add(-days_back),
    };
    day.min(run.now().day()).max(Day::EPOCH)
}

/// Returns the `next` day of a cursor, unless it lies in the future. Only a wrong clock can have put it
/// there, and it would keep the source from being read until then.
pub(super) fn trusted(next: Option<Day>, run: &mut Run<'_, impl WritableStore>) -> Option<Day> {
    let next = next?;
    if next <= run.now().day().saturating_add(1) {
        return Some(next);
    }
    run.warn(format_args!("its cursor is at {next}, in the future, so it goes on from its data"));
    None
}

/// Returns the days from `first` to yesterday.
pub(super) fn finished_days(first: Day, now: Timestamp) -> impl Iterator<Item = Day> {
    Span::new(first.start(), now.day().start()).into_iter().flat_map(Span::days)
}

/// Returns whether to give `day` up. A host that is down is waited for without end, but one that
/// keeps sending the same bad file is not.
pub(super) fn is_hopeless(error: &Error, day: Day, now: Timestamp) -> bool {
    error.kind() == ErrorKind::InvalidInput && is_long_past(day, now)
}

pub(super) fn is_long_past(day: Day, now: Timestamp) -> bool {
    now.day() > day.saturating_add(RETRY_DAYS)
}
