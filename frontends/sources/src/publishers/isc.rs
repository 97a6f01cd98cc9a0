//! The Internet Storm Center's daily new domains. A day's file starts empty, fills during the next night or
//! never, and is rewritten for four more days.

use std::collections::{BTreeMap, BTreeSet};

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Day, Hasher, Result, Span, Timestamp};
use dpk_writer::live::{Adapter, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::gzip::{OneMember, expand};
use super::{Publisher, daily, unusable};
use crate::web::{Validators, Web, below, if_there};

const REWRITTEN_FOR_DAYS: i32 = 5;
/// As many as the cursor has room to watch.
const DAYS_A_RUN: usize = 14;
const MAX_BYTES: u64 = 64 << 20;
const MAX_TEXT_BYTES: u64 = 512 << 20;

pub(super) struct Isc<'a> {
    pub(super) web: &'a Web,
    pub(super) url: Url,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cursor {
    /// The first day whose last version has not been read.
    next: Option<Day>,
    watched: BTreeMap<Day, Version>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Version {
    #[serde(flatten)]
    validators: Validators,
    /// A hash of its domains, unless it was empty. All else in the file changes with every rewrite.
    domains: Option<String>,
}

#[derive(Deserialize)]
struct Row {
    domainname: String,
    firstseen: Day,
}

impl Adapter for Isc<'_> {
    type Cursor = Cursor;

    fn source(&self) -> Result<SourceId> {
        Publisher::IscNew.id()
    }

    fn fetch(
        &self,
        mut cursor: Cursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let now = run.now();
        let first = run.through().map_or(now.day().saturating_add(-1), Timestamp::day);
        let next = *cursor.next.get_or_insert(first.max(Day::EPOCH));
        run.advance(&cursor)?;
        let mut settled = BTreeSet::new();
        let mut failing = Vec::new();
        for day in daily::days_over(next, now).take(DAYS_A_RUN) {
            match self.read(day, cursor.watched.get(&day).cloned().unwrap_or_default(), run) {
                Ok(version) => {
                    // The host is up, so it is those files that are at fault.
                    for day in failing.drain(..) {
                        run.warn(format_args!("{day} is given up; a backfill can still fetch it"));
                        settled.insert(day);
                    }
                    cursor.watched.insert(day, version);
                    settled.extend(
                        (now.day() >= day.saturating_add(REWRITTEN_FOR_DAYS)).then_some(day),
                    );
                }
                Err(error) => {
                    run.fail(&error);
                    if daily::is_hopeless(&error, day, now) {
                        settled.insert(day);
                    } else if daily::is_long_past(day, now) {
                        failing.push(day);
                    }
                }
            }
            while let Some(day) = cursor.next.filter(|day| settled.contains(day)) {
                if cursor.watched.remove(&day).is_some_and(|it| it.domains.is_none()) {
                    run.warn(format_args!("{day} stayed empty, and is a gap"));
                }
                cursor.next = Some(day.saturating_add(1));
            }
            run.advance(&cursor)?;
        }
        Ok(())
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        daily::backfill(days, run, |day, run| {
            Ok(self.read(day, Version::default(), run)?.domains.is_some())
        })
    }
}

impl Isc<'_> {
    /// Stores the file of `day` if it has other domains than the `known` version.
    fn read(
        &self,
        day: Day,
        known: Version,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<Version> {
        let url = below(&self.url, &format!("domaindata.{day}.json.gz"));
        let Some(page) =
            if_there(self.web.get_changed(&url, &known.validators, MAX_BYTES))?.flatten()
        else {
            return Ok(known);
        };
        let domains = parse(&page.body, day).map_err(|error| error.context(&url))?;
        let mut hasher = Hasher::default();
        domains
            .iter()
            .flat_map(|domain| [domain.as_str(), "\n"])
            .for_each(|text| hasher.update(text.as_bytes()));
        let hash = Some(hasher.finish().digest().sha256().short());
        if domains.is_empty() || hash == known.domains {
            return Ok(Version { validators: page.validators, ..known });
        }

        let refused = run.day(day, url.as_str(), |batch| {
            batch.add_file(&page.body[..], |_, batch| {
                let refused = domains
                    .iter()
                    .map(|it| Ok(usize::from(batch.add(it)?.is_err())))
                    .sum::<Result<usize>>()?;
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

fn parse(file: &[u8], day: Day) -> Result<BTreeSet<String>> {
    let rows: Vec<Row> =
        serde_json::from_slice(&expand(OneMember::new(file), MAX_TEXT_BYTES)?).map_err(unusable)?;
    match rows.iter().position(|row| row.firstseen != day) {
        Some(at) => {
            Err(unusable(format_args!("row {} is of {}, not {day}", at + 1, rows[at].firstseen)))
        }
        None => Ok(rows.into_iter().map(|row| row.domainname).collect()),
    }
}
