//! OpenINTEL's Kafka topics. Only a later record closes a window, so none is ever stored in part.

mod batch;
mod broker;
mod messages;
mod records;
mod shape;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Result, Span, Timestamp};
use dpk_writer::WindowBatch;
use dpk_writer::live::{Adapter, RawLane, RawWindow, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use self::batch::Batch;
use self::broker::Broker;
use self::records::Records;
use super::{Publisher, unusable, windows};
use crate::web::below;

/// From this many on, a window closes at the next new second.
const WINDOW_MESSAGES: u64 = 200_000;
/// `oi-cs` keeps about a day, and its oldest records may go while they are read.
const FIRST_CERTIFICATES_SECONDS: i64 = 20 * 3600;
/// An offset whose record is further before the cursor's time is of a topic that was made anew.
const MAX_STEP_BACK: i64 = 3600;

pub(super) struct Zonestream {
    pub(super) publisher: Publisher,
    pub(super) url: Url,
    pub(super) timeout: Duration,
    pub(super) agent: String,
}

/// The start and the first offset of each topic's open window.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cursor {
    through: BTreeMap<String, Timestamp>,
    /// By partition, of which there is one.
    topics: BTreeMap<String, BTreeMap<u8, i64>>,
}

#[derive(Default)]
struct Counts {
    messages: u64,
    malformed: u64,
}

impl Adapter for Zonestream {
    type Cursor = Cursor;

    fn source(&self) -> Result<SourceId> {
        self.publisher.id()
    }

    fn cursor_name(&self) -> Option<&str> {
        (self.publisher != Publisher::OiCs).then_some("oi-nrd")
    }

    fn fetch(&self, cursor: Cursor, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let mut records = self.connect()?;
        let through = cursor.through.get(self.topic()).copied().or(run.through());
        let since = through.unwrap_or(match self.publisher {
            Publisher::OiCs => {
                windows::mark_before(run.now().saturating_add(-FIRST_CERTIFICATES_SECONDS))
            }
            _ => Timestamp::EPOCH,
        });
        let offset =
            cursor.topics.get(self.topic()).and_then(|it| it.get(&0)).filter(|_| through.is_some());
        let resumes = offset.is_some_and(|&offset| records.go_to(offset))
            && records.next_time()?.is_none_or(|time| time.saturating_add(MAX_STEP_BACK) >= since);
        let start =
            if resumes { Some(since) } else { records.seek(since.max(Timestamp::EPOCH))? };
        if let Some(lost) =
            through.zip(start).and_then(|(through, start)| Span::new(through, start))
        {
            run.warn(format_args!("the broker no longer has {lost}, which is lost"));
        }
        start.map_or(Ok(()), |start| self.follow(records, cursor, start..Timestamp::MAX, run))
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        windows::check_backfill(days)?;
        let mut records = self.connect()?;
        let start = records.seek(days.start())?.unwrap_or(days.end()).min(days.end());
        if let Some(gone) = Span::new(days.start(), start) {
            run.warn(format_args!("the broker has nothing of {gone}"));
        }
        self.follow(records, Cursor::default(), start..days.end(), run)
    }

    fn reread(&self, raw: &RawWindow, names: &mut WindowBatch<'_>) -> Result<()> {
        // The first batch and the last may feed other windows too.
        let mut has_begun = false;
        for mut member in raw.members.iter().map(|it| it.bytes.clone()) {
            while let Some(batch) = Batch::split_from(&mut member)? {
                for record in &batch.records {
                    has_begun |= record.time >= raw.span.start();
                    if record.time >= raw.span.end() {
                        return Ok(());
                    } else if has_begun {
                        messages::add(
                            self.publisher,
                            batch.value(record),
                            record.time,
                            raw.span.start(),
                            names,
                        )?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Zonestream {
    fn topic(&self) -> &'static str {
        match self.publisher {
            Publisher::OiNrd => "newly_registered_domain",
            Publisher::OiNrdFqdn => "newly_registered_fqdn",
            Publisher::OiNrdConfirmed => "confirmed_newly_registered_domain",
            _ => "certstream_domains",
        }
    }

    fn address(&self) -> Url {
        below(&self.url.join("/").unwrap_or_else(|_| self.url.clone()), self.topic())
    }

    fn connect(&self) -> Result<Records> {
        Records::new(Broker::connect(self.address(), self.topic(), &self.agent, self.timeout)?)
    }

    fn follow(
        &self,
        mut records: Records,
        mut cursor: Cursor,
        Range { mut start, end: until }: Range<Timestamp>,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<()> {
        let now = run.now();
        let url = self.address();
        let mut all = Counts::default();
        while start < until && !run.is_full() {
            let longest = start..windows::end_of(start, now);
            let mut counts = Counts::default();
            let fill = |names: &mut WindowBatch<'_>, raw: &mut RawLane| {
                self.fill(&mut records, longest, now, (names, raw), &mut counts)
            };
            let Some(end) = run.window(start, url.as_str(), fill)? else { break };
            start = end;
            cursor.through.insert(self.topic().into(), start);
            cursor.topics.insert(self.topic().into(), [(0, records.offset())].into());
            run.advance(&cursor)?;
            all = Counts {
                messages: all.messages + counts.messages,
                malformed: all.malformed + counts.malformed,
            };
        }
        if all.malformed > 0 {
            run.warn(format_args!("{} of {} messages were malformed", all.malformed, all.messages));
        }
        if run.is_full() {
            run.note(format_args!("the next run goes on from {start}"));
        }
        Ok(())
    }

    /// Gives the end of the window, once a record lies past it.
    fn fill(
        &self,
        records: &mut Records,
        window: Range<Timestamp>,
        now: Timestamp,
        (names, raw): (&mut WindowBatch<'_>, &mut RawLane),
        counts: &mut Counts,
    ) -> Result<Option<Timestamp>> {
        let mut latest = window.start;
        while let Some(time) = records.next_time()? {
            if time > now.saturating_add(windows::MAX_SKEW) {
                let cause = format_args!(
                    "the record at offset {} is dated {time}, in the future",
                    records.offset()
                );
                return Err(unusable(cause).context(self.address()));
            } else if time > now {
                break;
            } else if time >= window.end || counts.messages >= WINDOW_MESSAGES && time > latest {
                return records.end_window(raw).map(|()| Some(time.min(window.end)));
            }
            latest = latest.max(time);
            counts.messages += 1;
            counts.malformed += u64::from(!messages::add(
                self.publisher,
                records.take(raw)?,
                time,
                window.start,
                names,
            )?);
        }
        Ok(None)
    }
}
