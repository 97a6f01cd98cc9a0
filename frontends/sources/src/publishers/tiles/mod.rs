//! The names tiles of one operator's certificate logs.
//!
//! The cursor holds a position for each log. A log that could not be read for a while thus loses
//! nothing: its entries are stored later, in windows of their own time.

mod log;
mod tile;

use std::collections::BTreeMap;
use std::ops::Range;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Error, ErrorKind, Result, Span, Timestamp};
use dpk_writer::WindowBatch;
use dpk_writer::live::{Adapter, RawWindow, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use self::log::{Log, Position};
use super::log_list::{self, LogList};
use super::{Publisher, unusable, windows};
use crate::web::{Web, file_at};

/// How long an entry may take to show in a checkpoint. An entry that takes longer is stored late,
/// but is not lost.
const SETTLE_SECONDS: i64 = 60;
/// How far back the first run starts.
const FIRST_RUN_SECONDS: i64 = 3600;

pub(super) struct Tiles<'a> {
    pub(super) publisher: Publisher,
    pub(super) web: &'a Web,
    /// The URL of the list of logs.
    pub(super) url: Url,
    /// Whether the corpus's own copy of that list is preferred, if it has one.
    pub(super) takes_pinned_list: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TilesCursor {
    logs: BTreeMap<String, Position>,
    /// The end of the latest window that has been stored.
    through: Option<Timestamp>,
}

impl Adapter for Tiles<'_> {
    type Cursor = TilesCursor;

    fn source(&self) -> Result<SourceId> {
        self.publisher.id()
    }

    fn fetch(
        &self,
        cursor: TilesCursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let an_hour_ago = windows::mark_before(run.now().saturating_add(-FIRST_RUN_SECONDS));
        let through = cursor.through.or(run.through()).unwrap_or(an_hour_ago.max(Timestamp::EPOCH));
        for failure in self.follow(&cursor.logs, through, None, run)? {
            match failure.kind() {
                ErrorKind::NotFound | ErrorKind::Budget => {
                    run.warn(format_args!("{failure}; that log waits for the next run"));
                }
                _ => run.fail(failure),
            }
        }
        Ok(())
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        windows::check_backfill(days)?;
        for failure in self.follow(&BTreeMap::new(), days.start(), Some(days.end()), run)? {
            run.fail(failure);
        }
        Ok(())
    }

    fn reread(&self, raw: &RawWindow, batch: &mut WindowBatch<'_>) -> Result<()> {
        for member in &raw.members {
            let skip = member.labels["skip"].as_u64().unwrap_or_default() as usize;
            let entries = tile::parse(&member.bytes)?;
            for entry in entries.iter().skip(skip) {
                if entry.time >= raw.span.end() {
                    break;
                }
                entry.add_to(batch, entry.time.max(raw.span.start()))?;
            }
        }
        Ok(())
    }
}

impl Tiles<'_> {
    /// Stores the finished windows from `through` on, up to `backfill_end` if this is a backfill.
    /// Returns the failures of single logs, which do not stop the others.
    fn follow(
        &self,
        positions: &BTreeMap<String, Position>,
        mut through: Timestamp,
        backfill_end: Option<Timestamp>,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<Vec<Error>> {
        let is_backfill = backfill_end.is_some();
        let mut logs = self.open_logs(positions, through, is_backfill, run)?;
        for warning in logs.iter().filter_map(|log| log.coverage_warning(is_backfill)) {
            // A live run says this each time, and of logs that never had names to give.
            if is_backfill { run.warn_of_loss(warning) } else { run.warn(warning) }
        }
        let now = run.now();
        let settled = now.saturating_add(-SETTLE_SECONDS);
        let latest_end = backfill_end.unwrap_or(settled).min(settled);
        let url = file_at(&self.url, log_list::NAME);

        while !run.is_full() {
            let earliest_entry = logs.iter_mut().filter_map(Log::next_time).min();
            if !logs.iter().any(Log::is_readable) {
                let failures: Vec<String> =
                    failures_of(&logs).iter().map(Error::to_string).collect();
                let cause = format!("no log serves names. {}", failures.join("; "));
                return Err(Error::new(ErrorKind::Io, cause));
            }
            run.advance(&cursor_of(&logs, through))?;

            let window = next_window(earliest_entry, through, now);
            if window.end > latest_end {
                return Ok(failures_of(&logs));
            }
            run.window(window.start, url.as_str(), |batch, raw| {
                for log in &mut logs {
                    log.fill_window(window.clone(), batch, raw)?;
                }
                Ok(Some(window.end))
            })?;
            through = through.max(window.end);
            run.advance(&cursor_of(&logs, through))?;
        }
        run.note(format_args!("the next run goes on from {through}"));
        Ok(failures_of(&logs))
    }

    /// Opens the operator's logs that are in use. A log with no stored position starts at the time
    /// `since`.
    fn open_logs(
        &self,
        positions: &BTreeMap<String, Position>,
        since: Timestamp,
        is_backfill: bool,
        run: &Run<'_, impl WritableStore>,
    ) -> Result<Vec<Log<'_>>> {
        let list = self.log_list(run)?;
        let operator = match self.publisher {
            Publisher::CtLe => "encrypt",
            Publisher::CtGeomys => "geomys",
            _ => "ipng",
        };
        let mut logs = Vec::new();
        for listed in list.logs_of(operator) {
            let url = Url::parse(&listed.monitoring_url)
                .map_err(|error| unusable(error).context("a monitoring_url"))?;
            let position = positions.get(&log::name_of(&url)).copied();
            let is_active = listed.has_state("usable") || listed.has_state("qualified");
            // A log that has closed may still have entries that we lack.
            let may_have_unread_entries =
                listed.has_state("readonly") && (is_backfill || position.is_some());
            if is_active || may_have_unread_entries {
                let position = position.unwrap_or(Position::Time { since });
                logs.push(Log::open(self.web, url, position, run.now()));
            }
        }
        if logs.is_empty() {
            return Err(unusable("the list of logs has none of this operator that is in use"));
        }
        Ok(logs)
    }

    fn log_list(&self, run: &Run<'_, impl WritableStore>) -> Result<LogList> {
        if self.takes_pinned_list
            && let Some(pinned) = run.log_list()?
        {
            return LogList::parse(&pinned);
        }
        let page = self.web.get(&file_at(&self.url, log_list::NAME), log_list::MAX_BYTES)?;
        LogList::parse(&page.body)
    }
}

/// Returns the window to store next. That starts at `through`, unless a log has fallen behind and
/// has an entry from before then.
fn next_window(
    earliest_entry: Option<Timestamp>,
    through: Timestamp,
    now: Timestamp,
) -> Range<Timestamp> {
    match earliest_entry {
        Some(late) if late < through => {
            let start = windows::mark_before(late);
            start..windows::end_of(start, now).min(through)
        }
        _ => through..windows::end_of(through, now),
    }
}

fn failures_of(logs: &[Log<'_>]) -> Vec<Error> {
    logs.iter().filter_map(Log::failure).cloned().collect()
}

fn cursor_of(logs: &[Log<'_>], through: Timestamp) -> TilesCursor {
    let positions = logs.iter().map(|log| (log.name(), log.position())).collect();
    TilesCursor { logs: positions, through: Some(through) }
}
