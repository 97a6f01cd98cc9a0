//! The names tiles of one operator's certificate logs.
//!
//! Each log has its own place, by entry. One that could not be read for a while thus loses nothing: its
//! entries come later, as windows of their own time.

mod log;
mod tile;

use std::collections::BTreeMap;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Error, ErrorKind, Result, Span, Timestamp};
use dpk_writer::WindowBatch;
use dpk_writer::live::{Adapter, RawWindow, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use self::log::{Log, Place};
use super::log_list::{self, LogList};
use super::{Publisher, unusable, windows};
use crate::web::{Web, file_at};

/// How long an entry may take to show in a checkpoint. One that takes longer is only late.
const SETTLE_SECONDS: i64 = 60;
const FIRST_RUN_SECONDS: i64 = 3600;

pub(super) struct Tiles<'a> {
    pub(super) publisher: Publisher,
    pub(super) web: &'a Web,
    /// That of the list of logs.
    pub(super) url: Url,
    pub(super) takes_pinned_list: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cursor {
    logs: BTreeMap<String, Place>,
    through: Option<Timestamp>,
}

impl Adapter for Tiles<'_> {
    type Cursor = Cursor;

    fn source(&self) -> Result<SourceId> {
        self.publisher.id()
    }

    fn fetch(&self, cursor: Cursor, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let first = windows::mark_before(run.now().saturating_add(-FIRST_RUN_SECONDS));
        let through = cursor.through.or(run.through()).unwrap_or(first.max(Timestamp::EPOCH));
        for fault in self.follow(cursor.logs, through, Timestamp::MAX, run)? {
            match fault.kind() {
                ErrorKind::NotFound | ErrorKind::Budget => {
                    run.warn(format_args!("{fault}; that log waits for the next run"));
                }
                _ => run.fail(fault),
            }
        }
        Ok(())
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        windows::check_backfill(days)?;
        let faults = self.follow(BTreeMap::new(), days.start(), days.end(), run)?;
        faults.into_iter().for_each(|fault| run.fail(fault));
        Ok(())
    }

    fn reread(&self, raw: &RawWindow, batch: &mut WindowBatch<'_>) -> Result<()> {
        for member in &raw.members {
            let skip = member.labels["skip"].as_u64().unwrap_or_default() as usize;
            let entries = tile::parse(&member.bytes)?;
            let mut own = entries.iter().skip(skip).take_while(|it| it.time < raw.span.end());
            own.try_for_each(|it| it.add_to(batch, it.time.max(raw.span.start())))?;
        }
        Ok(())
    }
}

impl Tiles<'_> {
    /// Stores the windows from `through` on that are over, and gives the faults of single logs.
    fn follow(
        &self,
        places: BTreeMap<String, Place>,
        mut through: Timestamp,
        until: Timestamp,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<Vec<Error>> {
        let is_backfill = until < Timestamp::MAX;
        let mut logs = self.logs(places, through, is_backfill, run)?;
        let now = run.now();
        logs.iter().filter_map(|log| log.shortfall(is_backfill)).for_each(|it| run.warn(it));
        let url = file_at(&self.url, log_list::NAME);
        while !run.is_full() {
            let head = logs.iter_mut().filter_map(Log::next_time).min();
            if !logs.iter().any(Log::is_readable) {
                let faults =
                    Vec::from_iter(logs.iter().filter_map(Log::fault).map(Error::to_string));
                return Err(Error::new(
                    ErrorKind::Io,
                    format_args!("no log serves names. {}", faults.join("; ")),
                ));
            }
            run.advance(&cursor_of(&logs, through))?;
            let (start, end) = match head.filter(|&head| head < through).map(windows::mark_before) {
                Some(late) => (late, windows::end_of(late, now).min(through)),
                None => (through, windows::end_of(through, now)),
            };
            if end > until.min(now.saturating_add(-SETTLE_SECONDS)) {
                return Ok(logs.iter().filter_map(Log::fault).cloned().collect());
            }
            run.window(start, url.as_str(), |batch, raw| {
                logs.iter_mut()
                    .try_for_each(|log| log.pour(start..end, batch, raw))
                    .map(|()| Some(end))
            })?;
            through = through.max(end);
            run.advance(&cursor_of(&logs, through))?;
        }
        run.note(format_args!("the next run goes on from {through}"));
        Ok(logs.iter().filter_map(Log::fault).cloned().collect())
    }

    fn logs(
        &self,
        places: BTreeMap<String, Place>,
        since: Timestamp,
        is_backfill: bool,
        run: &Run<'_, impl WritableStore>,
    ) -> Result<Vec<Log<'_>>> {
        let pinned = if self.takes_pinned_list { run.log_list()? } else { None };
        let get = || {
            self.web.get(&file_at(&self.url, log_list::NAME), log_list::MAX_BYTES).map(|it| it.body)
        };
        let list = LogList::parse(&pinned.map_or_else(get, Ok)?)?;
        let operator = match self.publisher {
            Publisher::CtLe => "encrypt",
            Publisher::CtGeomys => "geomys",
            _ => "ipng",
        };
        let mut logs = Vec::new();
        for listed in list.logs_of(operator) {
            let url = listed
                .monitoring_url
                .parse()
                .map_err(|error| unusable(error).context("a monitoring_url"))?;
            let place = places.get(&log::name_of(&url)).copied();
            // One that has closed may still have entries that we lack.
            if listed.is("usable")
                || listed.is("qualified")
                || listed.is("readonly") && (is_backfill || place.is_some())
            {
                logs.push(Log::open(
                    self.web,
                    url,
                    place.unwrap_or(Place::Time { since }),
                    run.now(),
                ));
            }
        }
        if logs.is_empty() {
            return Err(unusable("the list of logs has none of this operator that is in use"));
        }
        Ok(logs)
    }
}

fn cursor_of(logs: &[Log<'_>], through: Timestamp) -> Cursor {
    Cursor { logs: logs.iter().map(Log::place).collect(), through: Some(through) }
}
