//! WhoisDS's daily ZIP of new domains.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Bytes, Day, Result, Sha256, Span};
use dpk_writer::live::{Adapter, Run};
use reqwest::Url;
use zip::ZipArchive;

use super::daily::{self, Schedule};
use super::{Publisher, gzip, note_refused, unusable};
use crate::list::{Format, List};
use crate::web::{Web, below, if_there};

const SCHEDULE: Schedule =
    Schedule { overdue_after_hours: 24, missing_after_hours: 4 * 24, first_run_days: 2 };
const ZIP_ENTRY: &str = "domain-names.txt";
const MAX_ZIP_BYTES: u64 = 64 << 20;
const MAX_TEXT_BYTES: u64 = 256 << 20;
/// How many lists are remembered, to notice one that is served again for a later day.
const RECENT_LISTS: usize = 8;

pub(super) struct Whoisds<'a> {
    pub(super) web: &'a Web,
    pub(super) url: Url,
}

struct DayList {
    url: Url,
    zip: Bytes,
    text: Vec<u8>,
    /// A hash of the text, since one list may come in ZIPs that differ.
    fingerprint: String,
}

impl Adapter for Whoisds<'_> {
    type Cursor = daily::DailyCursor;

    fn source(&self) -> Result<SourceId> {
        Publisher::Whoisds.id()
    }

    fn fetch(
        &self,
        cursor: daily::DailyCursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        daily::follow(cursor, &SCHEDULE, run, |day, recent, run| self.read(day, recent, run))
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        // The first day's URL may serve the list of the day before, so that list is fetched to
        // recognise it.
        let mut recent = Vec::new();
        if let Ok(Some(list)) = self.download(days.start().day().saturating_add(-1)) {
            recent.push(list.fingerprint);
        }
        daily::backfill(days, run, |day, run| self.read(day, &mut recent, run))
    }
}

impl Whoisds<'_> {
    /// Stores the list of `day`, and returns whether the publisher has one. A list that is among
    /// the `recent` ones does not count.
    fn read(
        &self,
        day: Day,
        recent: &mut Vec<String>,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<bool> {
        let Some(DayList { url, zip, text, fingerprint }) = self.download(day)? else {
            return Ok(false);
        };
        if recent.contains(&fingerprint) {
            return Ok(false);
        }
        let list = List::new(url.as_str()).format(Format::Lines);
        let tally = run.day(day, url.as_str(), |batch| {
            batch.add_file(&zip[..], |_, batch| {
                list.read(&text[..], |name| batch.add(name), |_| Ok(()))
            })
        })?;
        note_refused(run, day, &tally);
        recent.insert(0, fingerprint);
        recent.truncate(RECENT_LISTS);
        Ok(true)
    }

    /// Downloads the list of `day`, which is published under the next day's date.
    fn download(&self, day: Day) -> Result<Option<DayList>> {
        let name = BASE64_STANDARD.encode(format!("{}.zip", day.saturating_add(1)));
        let url = below(&self.url, &format!("{name}/nrd"));
        let Some(page) = if_there(self.web.get(&url, MAX_ZIP_BYTES))? else { return Ok(None) };
        let zip = page.body;
        // For a date that is not published, the site serves an empty page.
        if zip.is_empty() {
            return Ok(None);
        }
        let text = unzip(&zip).map_err(|error| error.context(&url))?;
        Ok(Some(DayList { url, zip, fingerprint: Sha256::of(&text).short(), text }))
    }
}

fn unzip(zip: &[u8]) -> Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(zip)).map_err(unusable)?;
    let entry = archive.by_name(ZIP_ENTRY).map_err(|error| unusable(error).context(ZIP_ENTRY))?;
    gzip::expand(entry, MAX_TEXT_BYTES)
}
