//! OpenINTEL's Kafka topics.
//!
//! A window is closed only by a record that lies past its end, so no window is ever stored in part.

mod batch;
mod broker;
mod messages;
mod raw;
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

/// Once a window has this many messages, it closes at the next new second.
const WINDOW_MESSAGES: u64 = 200_000;
/// How far back the first run of `oi-cs` starts. The topic keeps about a day, and its oldest
/// records may be deleted while they are read.
const FIRST_CERTIFICATES_SECONDS: i64 = 20 * 3600;
/// If the record at the cursor's offset is this much older than the cursor's time, the topic has
/// been created anew.
const MAX_STEP_BACK_SECONDS: i64 = 3600;
/// Each topic has only this partition.
const PARTITION: u8 = 0;

pub(super) struct Zonestream {
    pub(super) publisher: Publisher,
    pub(super) url: Url,
    pub(super) timeout: Duration,
    pub(super) agent: String,
}

/// Where each topic's next window begins.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ZonestreamCursor {
    /// The start time of that window, by topic.
    through: BTreeMap<String, Timestamp>,
    /// The first offset of that window, by topic and partition.
    topics: BTreeMap<String, BTreeMap<u8, i64>>,
}

#[derive(Default)]
struct Counts {
    messages: u64,
    malformed: u64,
}

/// A window that is being filled.
struct OpenWindow {
    /// The window ends here at the latest.
    longest: Range<Timestamp>,
    counts: Counts,
}

impl Adapter for Zonestream {
    type Cursor = ZonestreamCursor;

    fn source(&self) -> Result<SourceId> {
        self.publisher.id()
    }

    fn cursor_name(&self) -> Option<&str> {
        // The three topics of new domains share one cursor.
        (self.publisher != Publisher::OiCs).then_some("oi-nrd")
    }

    fn fetch(
        &self,
        cursor: ZonestreamCursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let mut records = self.connect()?;
        let through = cursor.through.get(self.topic()).copied().or(run.through());
        let since = through.unwrap_or_else(|| self.first_run_start(run.now()));
        let offset = cursor.topics.get(self.topic()).and_then(|offsets| offsets.get(&PARTITION));
        let has_resumed = match offset {
            Some(&offset) if through.is_some() => resume(&mut records, offset, since)?,
            _ => false,
        };
        let start =
            if has_resumed { Some(since) } else { records.seek(since.max(Timestamp::EPOCH))? };
        let Some(start) = start else {
            // The topic is empty.
            return Ok(());
        };
        if let Some(lost) = through.and_then(|through| Span::new(through, start)) {
            run.warn_of_loss(format_args!("the broker no longer has {lost}, which is lost"));
        }
        self.follow(records, cursor, start..Timestamp::MAX, run)
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        windows::check_backfill(days)?;
        let mut records = self.connect()?;
        let start = records.seek(days.start())?.unwrap_or(days.end()).min(days.end());
        if let Some(gone) = Span::new(days.start(), start) {
            run.warn_of_loss(format_args!("the broker has nothing of {gone}"));
        }
        self.follow(records, ZonestreamCursor::default(), start..days.end(), run)
    }

    fn reread(&self, raw: &RawWindow, names: &mut WindowBatch<'_>) -> Result<()> {
        // The first batch and the last may also hold records of other windows.
        let mut has_begun = false;
        for member in &raw.members {
            let mut bytes = member.bytes.clone();
            while let Some(batch) = Batch::split_from(&mut bytes)? {
                for record in &batch.records {
                    has_begun |= record.time >= raw.span.start();
                    if record.time >= raw.span.end() {
                        return Ok(());
                    }
                    if has_begun {
                        let message = batch.value(record);
                        messages::add(
                            self.publisher,
                            message,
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

    fn first_run_start(&self, now: Timestamp) -> Timestamp {
        match self.publisher {
            Publisher::OiCs => {
                windows::mark_before(now.saturating_add(-FIRST_CERTIFICATES_SECONDS))
            }
            _ => Timestamp::EPOCH,
        }
    }

    /// Returns the broker's URL, with the topic as its path.
    fn topic_url(&self) -> Url {
        let without_path = self.url.join("/").unwrap_or_else(|_| self.url.clone());
        below(&without_path, self.topic())
    }

    fn connect(&self) -> Result<Records> {
        let broker = Broker::connect(self.topic_url(), self.topic(), &self.agent, self.timeout)?;
        Records::new(broker)
    }

    /// Stores the windows that begin within `period`, and advances the cursor after each.
    fn follow(
        &self,
        mut records: Records,
        mut cursor: ZonestreamCursor,
        period: Range<Timestamp>,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<()> {
        let now = run.now();
        let url = self.topic_url();
        let mut total = Counts::default();
        let mut start = period.start;
        while start < period.end && !run.is_full() {
            let mut window = OpenWindow {
                longest: start..windows::end_of(start, now),
                counts: Counts::default(),
            };
            let end = run.window(start, url.as_str(), |names, raw| {
                self.fill(&mut window, &mut records, now, names, raw)
            })?;
            let Some(end) = end else { break };
            start = end;
            cursor.through.insert(self.topic().into(), start);
            let offsets = BTreeMap::from([(PARTITION, records.offset())]);
            cursor.topics.insert(self.topic().into(), offsets);
            run.advance(&cursor)?;
            total.messages += window.counts.messages;
            total.malformed += window.counts.malformed;
        }
        if total.malformed > 0 {
            run.warn_of_loss(format_args!(
                "{} of {} messages were malformed",
                total.malformed, total.messages
            ));
        }
        if run.is_full() {
            run.note(format_args!("the next run goes on from {start}"));
        }
        Ok(())
    }

    /// Adds records to a window until one lies past its end, and returns that end. Returns `None`
    /// if the records run out first, in which case the window is not stored.
    fn fill(
        &self,
        window: &mut OpenWindow,
        records: &mut Records,
        now: Timestamp,
        names: &mut WindowBatch<'_>,
        raw: &mut RawLane,
    ) -> Result<Option<Timestamp>> {
        let OpenWindow { longest, counts } = window;
        let mut latest = longest.start;
        while let Some(time) = records.next_time()? {
            if time > now.saturating_add(windows::MAX_SKEW_SECONDS) {
                let offset = records.offset();
                let cause = format!("the record at offset {offset} is dated {time}, in the future");
                return Err(unusable(cause).context(self.topic_url()));
            }
            if time > now {
                // The broker's clock is slightly ahead, so this record waits for the next run.
                break;
            }
            let is_full = counts.messages >= WINDOW_MESSAGES && time > latest;
            if time >= longest.end || is_full {
                records.end_window(raw)?;
                return Ok(Some(time.min(longest.end)));
            }
            latest = latest.max(time);

            let message = records.take(raw)?;
            let is_well_formed =
                messages::add(self.publisher, message, time, longest.start, names)?;
            counts.messages += 1;
            if !is_well_formed {
                counts.malformed += 1;
            }
        }
        Ok(None)
    }
}

/// Goes to the cursor's `offset`, and returns whether that still is where the time `since` is
/// found.
fn resume(records: &mut Records, offset: i64, since: Timestamp) -> Result<bool> {
    if !records.has_offset(offset) {
        return Ok(false);
    }
    records.go_to(offset);
    let next_time = records.next_time()?;
    Ok(next_time.is_none_or(|time| time.saturating_add(MAX_STEP_BACK_SECONDS) >= since))
}
