//! The Internet Storm Center's daily new domains.
//!
//! A day's file starts empty, is filled during the next night or never, and is then rewritten for
//! four more days.

use std::collections::{BTreeMap, BTreeSet};

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Day, Hasher, Result, Span};
use dpk_writer::live::{Adapter, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::gzip::{OneMember, expand};
use super::{Publisher, daily, unusable};
use crate::web::{Validators, Web, below, if_there};

const REWRITTEN_FOR_DAYS: i32 = 5;
/// This is as many days as the memo has room to watch.
const MAX_DAYS_PER_RUN: usize = 14;
const MAX_BYTES: u64 = 64 << 20;
const MAX_TEXT_BYTES: u64 = 512 << 20;

pub(super) struct Isc<'a> {
    pub(super) web: &'a Web,
    pub(super) url: Url,
}

/// The cursor, in the only shape that the TypeScript writer takes. All its fields but `next` stay empty.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct IscCursor {
    #[serde(skip_deserializing)]
    alias: (),
    #[serde(skip_deserializing)]
    blocked_hour: (),
    /// The first day after those that are in the corpus.
    next: Option<Day>,
    #[serde(skip_deserializing)]
    review: (),
    #[serde(skip_deserializing)]
    watch: [(); 0],
}

/// The days that may still be rewritten. This is the cursor's memo.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Watch {
    /// The first day whose last version has not been read.
    next: Option<Day>,
    /// The version that was last read of each day that may still be rewritten.
    watched: BTreeMap<Day, Version>,
}

impl Watch {
    /// The `next` of the cursor that goes with this.
    fn next_to_index(&self) -> Option<Day> {
        let last_stored = self.watched.iter().rfind(|(_, version)| version.domains.is_some());
        last_stored.map(|(day, _)| day.saturating_add(1)).max(self.next)
    }

    fn save(&self, run: &mut Run<'_, impl WritableStore>) -> Result<()> {
        run.leave_memo(self)?;
        run.advance(&IscCursor { next: self.next_to_index(), ..IscCursor::default() })
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Version {
    #[serde(flatten)]
    validators: Validators,
    /// A hash of the file's domains, or `None` if it was empty. Everything else in the file changes
    /// with every rewrite.
    domains: Option<String>,
}

#[derive(Deserialize)]
struct Row {
    domainname: String,
    firstseen: Day,
}

impl Adapter for Isc<'_> {
    type Cursor = IscCursor;

    fn source(&self) -> Result<SourceId> {
        Publisher::IscNew.id()
    }

    fn fetch(&self, cursor: IscCursor, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let now = run.now();
        let mut watch: Watch = run.memo();
        // If the two do not go together, another writer has moved the cursor since.
        if watch.next_to_index() != cursor.next {
            watch = Watch { next: cursor.next, ..Watch::default() };
        }
        if daily::trusted(watch.next, run).is_none() {
            watch = Watch::default();
        }
        let next = watch.next.unwrap_or_else(|| daily::first_day(run, 1));
        watch.next = Some(next);
        watch.save(run)?;

        // A day is settled when it will not be read again.
        let mut settled = BTreeSet::new();
        let mut long_failing = Vec::new();
        for day in daily::finished_days(next, now).take(MAX_DAYS_PER_RUN) {
            let known = watch.watched.get(&day).cloned().unwrap_or_default();
            match self.read(day, known, run) {
                Ok(version) => {
                    // The host is up, so the fault of the earlier days lies with their files.
                    for day in long_failing.drain(..) {
                        run.warn_of_loss(format_args!(
                            "{day} is given up; a backfill can still fetch it"
                        ));
                        settled.insert(day);
                    }
                    watch.watched.insert(day, version);
                    if now.day() >= day.saturating_add(REWRITTEN_FOR_DAYS) {
                        settled.insert(day);
                    }
                }
                Err(error) => {
                    run.fail(&error);
                    if daily::is_hopeless(&error, day, now) {
                        settled.insert(day);
                    } else if daily::is_long_past(day, now) {
                        long_failing.push(day);
                    }
                }
            }
            while let Some(day) = watch.next.filter(|day| settled.contains(day)) {
                if watch.watched.remove(&day).is_some_and(|version| version.domains.is_none()) {
                    run.warn_of_loss(format_args!("{day} stayed empty, and is a gap"));
                }
                watch.next = Some(day.saturating_add(1));
            }
            watch.save(run)?;
        }
        Ok(())
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        daily::backfill(days, run, |day, run| {
            let version = self.read(day, Version::default(), run)?;
            Ok(version.domains.is_some())
        })
    }
}

impl Isc<'_> {
    /// Stores the file of `day` if its domains differ from the `known` version's. Returns the
    /// version that the corpus then has.
    fn read(
        &self,
        day: Day,
        known: Version,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<Version> {
        let url = below(&self.url, &format!("domaindata.{day}.json.gz"));
        let changed = if_there(self.web.get_changed(&url, &known.validators, MAX_BYTES))?;
        let Some(page) = changed.flatten() else { return Ok(known) };
        let domains = parse(&page.body, day).map_err(|error| error.context(&url))?;
        let hash = Some(hash_of(&domains));
        if domains.is_empty() || hash == known.domains {
            return Ok(Version { validators: page.validators, ..known });
        }

        let refused = run.day(day, url.as_str(), |batch| {
            batch.add_file(&page.body[..], |_, batch| {
                let mut refused = 0;
                for domain in &domains {
                    if batch.add(domain)?.is_err() {
                        refused += 1;
                    }
                }
                if refused > domains.len() / 2 {
                    return Err(unusable("more than half of its rows are no domains").context(&url));
                }
                Ok(refused)
            })
        })?;
        if refused > 0 {
            run.note(format_args!("{day}: {refused} of {} rows were refused", domains.len()));
        }
        Ok(Version { validators: page.validators, domains: hash })
    }
}

/// Returns the domains in `file`, all of which must have been first seen on `day`.
fn parse(file: &[u8], day: Day) -> Result<BTreeSet<String>> {
    let json = expand(OneMember::new(file), MAX_TEXT_BYTES)?;
    let rows: Vec<Row> = serde_json::from_slice(&json).map_err(unusable)?;
    drop(json);
    for (row, number) in rows.iter().zip(1..) {
        if row.firstseen != day {
            return Err(unusable(format_args!("row {number} is of {}, not {day}", row.firstseen)));
        }
    }
    Ok(rows.into_iter().map(|row| row.domainname).collect())
}

fn hash_of(domains: &BTreeSet<String>) -> String {
    let mut hasher = Hasher::default();
    for domain in domains {
        hasher.update(domain.as_bytes());
        hasher.update(b"\n");
    }
    hasher.finish().digest().sha256().short()
}
