//! The daily check of a sample of new domains against their registries.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Bytes, Day, ErrorKind, Name, Result, Sha256, Timestamp};
use dpk_writer::Observation;
use dpk_writer::live::{Adapter, Run};
use dpk_writer::reader::BasisFilter;
use dpk_writer::reader::blocking::Corpus;
use reqwest::Url;
use serde::Deserialize;
use serde_json::json;

use super::{Publisher, unusable};
use crate::web::{Web, below, file_at, if_there};

const SAMPLE: usize = 200;
const PAUSE_A_HOST: Duration = Duration::from_secs(1);
/// A registration this long before the day still backs it, as another source's sighting would.
const RECENT_DAYS: i32 = 2;

pub(super) struct Rdap<'a> {
    pub(super) web: &'a Web,
    /// That of IANA's list of services.
    pub(super) url: Url,
}

#[derive(Deserialize)]
struct Bootstrap {
    /// TLDs, and the URLs that serve them.
    services: Vec<(Vec<String>, Vec<String>)>,
}

#[derive(Deserialize)]
struct Domain {
    events: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    event_action: String,
    event_date: Option<String>,
}

impl Adapter for Rdap<'_> {
    /// The last day that was checked.
    type Cursor = Option<Day>;

    fn source(&self) -> Result<SourceId> {
        Publisher::Rdap.id()
    }

    fn fetch(
        &self,
        checked: Option<Day>,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let Some(day) = run.last_joined_day().filter(|&day| Some(day) > checked) else {
            return Ok(());
        };
        let url = file_at(&self.url, "dns.json");
        let sample = sample(day, &self.services(&url)?, run)?;
        let answers = self.ask(&sample, run)?;

        // A day's feed is judged by that day's records alone, so the answers go into its last second.
        let last_second = day.span().end().saturating_add(-1);
        let recent = day.saturating_add(-RECENT_DAYS).start();
        let mut new = 0;
        let mut old = 0;
        run.window(last_second, url.as_str(), |batch, raw| {
            for (name, body) in &answers {
                raw.keep(body, &json!({"domain": name.as_str()}))?;
                let counts = |time: &Timestamp| {
                    *time < Timestamp::EPOCH || (recent..=last_second).contains(time)
                };
                let Some(time) = registration(body).filter(counts) else { continue };
                *(if time < Timestamp::EPOCH { &mut old } else { &mut new }) += 1;
                batch
                    .add(name.as_str(), Observation::at(last_second).registered(time))
                    .map(drop)?;
            }
            Ok(Some(day.span().end()))
        })?;
        let asked = sample.len();
        let answered = answers.len();
        run.note(format_args!("{day}: of {asked} domains, {answered} are known, {new} newly registered and {old} from before 2026"));
        run.advance(&day)
    }
}

impl Rdap<'_> {
    /// The base URL of each TLD that has one.
    fn services(&self, url: &Url) -> Result<BTreeMap<String, Url>> {
        let Bootstrap { services } = serde_json::from_slice(&self.web.get(url, 4 << 20)?.body)
            .map_err(|error| unusable(error).context(url))?;
        let mut bases = BTreeMap::new();
        for (tlds, urls) in services {
            let base = urls
                .iter()
                .flat_map(|url| Url::parse(url))
                .max_by_key(|url| url.scheme() == "https");
            bases.extend(tlds.into_iter().filter_map(|tld| Some((tld, base.clone()?))));
        }
        Ok(bases)
    }

    /// The answers that there are. A host that fails or refuses is asked no more.
    fn ask<'n>(
        &self,
        sample: &'n [(Name, Url)],
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<Vec<(&'n Name, Bytes)>> {
        let mut asked = BTreeMap::new();
        let mut faults = BTreeMap::new();
        let mut answers = Vec::new();
        for (name, base) in sample {
            let host = base.authority();
            if faults.contains_key(host) {
                continue;
            }
            std::thread::sleep(
                asked.get(host).map_or(Duration::ZERO, |at: &Instant| {
                    PAUSE_A_HOST.saturating_sub(at.elapsed())
                }),
            );
            asked.insert(host, Instant::now());
            match if_there(self.web.get(&below(base, &format!("domain/{name}")), 1 << 20)) {
                Ok(page) => answers.extend(page.map(|page| (name, page.body))),
                Err(error) => drop(faults.insert(host, error)),
            }
        }
        // To be refused is no reason to ask again today.
        let is_down = answers.is_empty() && faults.len() == asked.len();
        if let Some(fault) = faults.values().find(|it| is_down && it.kind() == ErrorKind::Io) {
            return Err(fault.clone());
        }
        faults.values().for_each(|fault| run.warn(fault));
        Ok(answers)
    }
}

/// Of the domains that some list called new on `day`, those with the lowest hashes, and where to ask.
fn sample(
    day: Day,
    services: &BTreeMap<String, Url>,
    run: &Run<'_, impl WritableStore>,
) -> Result<Vec<(Name, Url)>> {
    let query = Corpus::open(run.store())?.new_domains().since(day.start()).until(day.span().end());
    let mut lowest = BTreeSet::new();
    for row in query.basis(BasisFilter::Claimed).rows()? {
        let name = row?.name;
        if let Some(base) = name.as_str().rsplit('.').next().and_then(|tld| services.get(tld)) {
            lowest.insert((Sha256::of(format!("{day} {name}").as_bytes()), name, base));
        }
        if lowest.len() > SAMPLE {
            lowest.pop_last();
        }
    }
    Ok(lowest.into_iter().map(|(_, name, base)| (name, base.clone())).collect())
}

fn registration(answer: &[u8]) -> Option<Timestamp> {
    let Domain { events } = serde_json::from_slice(answer).ok()?;
    let date = events.into_iter().find(|it| it.event_action == "registration")?.event_date?;
    // An age counts back from the end of time, and so is never taken.
    Timestamp::parse_typed(&date, Timestamp::MAX).ok()
}
