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
/// How many of the latest months are watched for a new edition of their file.
const WATCHED_MONTHS: usize = 24;

/// How much of a month of `thc-rdns` one machine builds. Every stage works on the oldest month that
/// is due.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Stage<S> {
    /// The machine builds the whole month.
    Whole,
    /// The machine builds one [range](dpk_writer::PairIngestBuilder::range) of addresses.
    Range {
        /// The number of the range, counted from 0.
        number: u16,
        /// The number of ranges in all.
        count: u16,
        /// The store in which the range waits to be assembled.
        scratch: S,
    },
    /// The machine joins the finished ranges into the month's pack.
    Assemble {
        /// The number of ranges in all.
        count: u16,
        /// The store that holds the ranges.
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
        let built = self.built_months(run)?;
        // Months before the last one that was built are left alone. If none was, only the newest is
        // taken.
        let first_wanted = built.last().or(files.keys().last()).copied();
        for (&month, file) in &files {
            let edition = format!("{} {}", file.size, file.mtime);
            let is_built = built.contains(&month);
            let is_due = if is_built {
                editions.get(&month).is_some_and(|known| *known != edition)
            } else {
                Some(month) >= first_wanted
            };
            if is_due {
                let is_live = self.build(month, file, run)?;
                if !is_live {
                    break;
                }
            }
            if is_due || is_built {
                editions.insert(month, edition);
                while editions.len() > WATCHED_MONTHS {
                    editions.pop_first();
                }
                run.advance(&editions)?;
            }
            // The scratch store holds the ranges of only one month.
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
            run.warn_of_loss("the publisher has no month of those days");
        }
        for (&month, file) in &files {
            self.build(month, file, run)?;
        }
        Ok(())
    }
}

impl<T: WritableStore> ThcRdns<'_, T> {
    /// Returns the newest file of each month.
    fn files(&self) -> Result<BTreeMap<Month, File>> {
        let mut files = BTreeMap::new();
        // The listing has the newest files first.
        for file in self.bucket.list()? {
            if let Some(month) = month_of(&file.path) {
                files.entry(month).or_insert(file);
            }
        }
        Ok(files)
    }

    /// Returns the months for which the corpus has this source's pairs.
    fn built_months(&self, run: &Run<'_, impl WritableStore>) -> Result<Vec<Month>> {
        let id = self.source()?;
        let live = run.root().into_iter().flat_map(|root| root.entries(Dataset::RevPairs));
        let own = live.filter(|entry| entry.sources().contains(&id));
        Ok(own.map(|entry| entry.span().start().day().month()).collect())
    }

    /// Runs this machine's stage for `month`, and returns whether the month is now live.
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
                let ingest = pairs.range(*number, *count).start(store)?;
                let pairs = self.read(file, ingest, run)?.store_range(scratch)?;
                run.note(format_args!("{month}: range {number} has {pairs} pairs"));
                return Ok(false);
            }
        };
        for pack in packs {
            run.note(format_args!("{month} is live, with {} pairs", pack.records));
        }
        Ok(true)
    }

    /// Downloads `file`, and adds its pairs to `ingest`.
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

/// Returns the month that a file's data is for. `2026/10/rdns-sept.csv.gz` was released in October,
/// and is for September.
fn month_of(path: &str) -> Option<Month> {
    let segments: Vec<&str> = path.split('/').collect();
    let [release_year, release_month, name] = segments[..] else { return None };
    let release_year: i16 = release_year.parse().ok()?;
    let release_month: i8 = release_month.parse().ok()?;

    let month_name = name.strip_prefix("rdns-")?.strip_suffix(".csv.gz")?.to_lowercase();
    let (month, _) = (1..).zip(MONTHS).find(|(_, short)| month_name.starts_with(short))?;
    // December's data is released in January of the next year.
    let year = if month > release_month { release_year.checked_sub(1)? } else { release_year };
    let first_day = Day::new(year, month, 1)?;
    (first_day >= Day::EPOCH).then(|| first_day.month())
}
