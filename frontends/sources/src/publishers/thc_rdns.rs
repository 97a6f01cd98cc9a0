//! THC's monthly reverse DNS.

use std::collections::BTreeMap;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Dataset, Day, Month, Result, Span};
use dpk_writer::live::{Adapter, Run};
use dpk_writer::{Ingested, PairIngest};

use super::bucket::{Bucket, File};
use super::{Publisher, note_refused};
use crate::list::{Format, List};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// How many are watched for a new edition.
const WATCHED_MONTHS: usize = 24;

/// How much of a month of `thc-rdns` one machine does. The stages all take the oldest month that is due.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Stage<S> {
    /// All of it.
    Whole,
    /// One [range](dpk_writer::PairIngestBuilder::range) of addresses.
    Range {
        /// From 0.
        number: u16,
        /// How many there are.
        count: u16,
        /// Where it waits.
        scratch: S,
    },
    /// Joining the ranges up.
    Assemble {
        /// How many there are.
        count: u16,
        /// Where they wait.
        scratch: S,
    },
}

pub(super) struct ThcRdns<'a, S> {
    pub(super) bucket: Bucket<'a>,
    pub(super) stage: Stage<S>,
    pub(super) allows_extension: bool,
}

impl<T: WritableStore> Adapter for ThcRdns<'_, T> {
    /// The size and time of the file that each month was built from.
    type Cursor = BTreeMap<Month, String>;

    fn source(&self) -> Result<SourceId> {
        Publisher::ThcRdns.id()
    }

    fn fetch(
        &self,
        mut editions: Self::Cursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let files = self.files()?;
        let id = self.source()?;
        let live = run.root().into_iter().flat_map(|root| root.entries(Dataset::RevPairs));
        let built = Vec::from_iter(
            live.filter(|it| it.sources().contains(&id)).map(|it| it.span().start().day().month()),
        );
        // With none yet, only the newest.
        let first = built.last().or(files.keys().last()).copied();
        for (&month, file) in &files {
            let edition = format!("{} {}", file.size, file.mtime);
            let is_due = match editions.get(&month) {
                _ if !built.contains(&month) => Some(month) >= first,
                known => known.is_some_and(|known| *known != edition),
            };
            if is_due && !self.build(month, file, run)? {
                break;
            }
            if is_due || built.contains(&month) {
                editions.insert(month, edition);
                editions = editions.into_iter().rev().take(WATCHED_MONTHS).collect();
                run.advance(&editions)?;
            }
            if is_due && !matches!(self.stage, Stage::Whole) {
                break;
            }
        }
        Ok(())
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let mut files = self.files()?;
        files.retain(|month, _| month.span().overlaps(days));
        if files.is_empty() {
            run.warn("the publisher has no month of those days");
        }
        files.iter().try_for_each(|(&month, file)| self.build(month, file, run).map(drop))
    }
}

impl<T: WritableStore> ThcRdns<'_, T> {
    /// The newest of each month.
    fn files(&self) -> Result<BTreeMap<Month, File>> {
        Ok(self
            .bucket
            .list()?
            .into_iter()
            .rev()
            .filter_map(|file| Some((month_of(&file.path)?, file)))
            .collect())
    }

    /// Says whether the month is live now.
    fn build(
        &self,
        month: Month,
        file: &File,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<bool> {
        let pairs = run.pairs(month).allow_extension(self.allows_extension);
        let store = run.store();
        let Ingested { packs, .. } = match &self.stage {
            Stage::Whole => self.read(file, pairs.start(store)?, run)?.commit()?,
            Stage::Assemble { count, scratch } => pairs.assemble(store, *count, scratch)?,
            Stage::Range { number, count, scratch } => {
                let pairs = self
                    .read(file, pairs.range(*number, *count).start(store)?, run)?
                    .store_range(scratch)?;
                run.note(format_args!("{month}: range {number} has {pairs} pairs"));
                return Ok(false);
            }
        };
        packs.iter().for_each(|pack| {
            run.note(format_args!("{month} is live, with {} pairs", pack.records));
        });
        Ok(true)
    }

    fn read<'s, S: WritableStore + Sync>(
        &self,
        file: &File,
        mut ingest: PairIngest<'s, S>,
        run: &mut Run<'_, S>,
    ) -> Result<PairIngest<'s, S>> {
        let url = self.bucket.url_of(file);
        let list = List::new(url.as_str()).format(Format::Csv);
        let tally = ingest.add_file(self.bucket.web.download(&url)?, |download, ingest| {
            list.read_pairs(download, |name, value| value.add_to(ingest, name), |_| Ok(()))
        })?;
        note_refused(run, &file.path, &tally);
        Ok(ingest)
    }
}

/// `2026/10/rdns-sept.csv.gz` came out in October, and is of September.
fn month_of(path: &str) -> Option<Month> {
    let [year, released, name] = Vec::from_iter(path.split('/')).try_into().ok()?;
    let name = name.strip_prefix("rdns-")?.strip_suffix(".csv.gz")?.to_lowercase();
    let (month, _) = (1..).zip(MONTHS).find(|(_, short)| name.starts_with(short))?;
    let year = year.parse::<i16>().ok()?.checked_sub((month > released.parse().ok()?).into())?;
    Day::new(year, month, 1).filter(|&day| day >= Day::EPOCH).map(Day::month)
}
