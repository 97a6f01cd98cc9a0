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

const SCHEDULE: Schedule = Schedule { overdue: 24, missing: 4 * 24, first_days: 2 };
const ENTRY: &str = "domain-names.txt";
const RECENT_LISTS: usize = 8;

pub(super) struct Whoisds<'a> {
    pub(super) web: &'a Web,
    pub(super) url: Url,
}

struct Published {
    url: Url,
    zip: Bytes,
    text: Vec<u8>,
    /// Of the text: one list comes in ZIPs that differ.
    mark: String,
}

impl Adapter for Whoisds<'_> {
    type Cursor = daily::Cursor;

    fn source(&self) -> Result<SourceId> {
        Publisher::Whoisds.id()
    }

    fn fetch(
        &self,
        cursor: daily::Cursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        daily::follow(cursor, &SCHEDULE, run, |day, recent, run| self.read(day, recent, run))
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        // The first day's path may serve the list of the day before.
        let before = self.get(days.start().day().saturating_add(-1)).ok().flatten();
        let mut recent = Vec::from_iter(before.map(|list| list.mark));
        daily::backfill(days, run, |day, run| self.read(day, &mut recent, run))
    }
}

impl Whoisds<'_> {
    fn read(
        &self,
        day: Day,
        recent: &mut Vec<String>,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<bool> {
        let Some(Published { url, zip, text, mark }) =
            self.get(day)?.filter(|it| !recent.contains(&it.mark))
        else {
            return Ok(false);
        };
        let list = List::new(url.as_str()).format(Format::Lines);
        let tally = run.day(day, url.as_str(), |batch| {
            batch.add_file(&zip[..], |_, batch| {
                list.read(&text[..], |name| batch.add(name), |_| Ok(()))
            })
        })?;
        note_refused(run, day, &tally);
        recent.insert(0, mark);
        recent.truncate(RECENT_LISTS);
        Ok(true)
    }

    /// The domains of `day`, which are under the next day's date.
    fn get(&self, day: Day) -> Result<Option<Published>> {
        let name = BASE64_STANDARD.encode(format!("{}.zip", day.saturating_add(1)));
        let url = below(&self.url, &format!("{name}/nrd"));
        // A date that is not published is an empty page.
        let page = if_there(self.web.get(&url, 64 << 20))?;
        let Some(zip) = page.map(|page| page.body).filter(|body| !body.is_empty()) else {
            return Ok(None);
        };
        let text = unzip(&zip).map_err(|error| error.context(&url))?;
        Ok(Some(Published { url, zip, mark: Sha256::of(&text).short(), text }))
    }
}

fn unzip(zip: &[u8]) -> Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(zip)).map_err(unusable)?;
    gzip::expand(archive.by_name(ENTRY).map_err(|error| unusable(error).context(ENTRY))?, 256 << 20)
}
