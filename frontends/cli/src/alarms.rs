//! What an operator should look into, for `dpk status --check` and the watchdog.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use dpk::root::{Entry, Snapshot};
use dpk::source::{Freshness, SourceId};
use dpk::store::Store;
use dpk::{Dataset, Day, Result, Tier, Timestamp};
use dpk_reader::answer::Status;
use dpk_reader::blocking::Corpus;
use dpk_writer::live::State;

use crate::args::now;

/// A quarantine or a failure that is older than this is taken to have been looked into.
const ANOMALY_DAYS: i32 = 7;
/// How long a day may stay uncompacted once nothing makes it wait.
const COMPACTION_GRACE_SECONDS: i64 = 2 * 86_400;
/// Clocks that are set differ by less than this.
const MAX_CLOCK_SKEW_SECONDS: i64 = 3600;
/// The pack of a month that has not ended reaches no further ahead than this.
const MAX_DATA_LEAD_SECONDS: i64 = 32 * 86_400;

/// One thing that is wrong with a corpus.
#[derive(Debug)]
pub(crate) struct Alarm {
    /// This stays the same for as long as the alarm lasts, such as `stale-root` or `anomaly-SOURCE`.
    pub(crate) id: String,
    /// A sentence on what is wrong.
    pub(crate) detail: String,
}

impl Alarm {
    pub(crate) fn new(id: impl Into<String>, detail: String) -> Self {
        Self { id: id.into(), detail }
    }
}

impl fmt::Display for Alarm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

/// The alarms of `corpus`, whose pipeline has this `state`. Its root is stale from `max_age` on.
pub(crate) fn of_corpus(
    corpus: &Corpus<impl Store>,
    state: &State,
    max_age: Duration,
) -> Result<Vec<Alarm>> {
    let now = now()?;
    let status = corpus.status();
    let mut alarms = staleness(&status, max_age);
    alarms.extend(wrong_clock(&status, now));
    alarms.extend(uncompacted(corpus.snapshot(), now));
    alarms.extend(failing(&status, state, now.day()));
    Ok(alarms)
}

/// An alarm for a root, and for each source, that is dated in the future. Neither would ever look late.
fn wrong_clock(status: &Status, now: Timestamp) -> Vec<Alarm> {
    let mut alarms = Vec::new();
    if status.created > now.saturating_add(MAX_CLOCK_SKEW_SECONDS) {
        let detail = format!(
            "the root is dated {}, in the future: its writer's clock is wrong, or this one is",
            status.created
        );
        alarms.push(Alarm::new("future-root", detail));
    }
    for source in &status.sources {
        let limit = now.saturating_add(MAX_DATA_LEAD_SECONDS);
        if let Some(through) = source.through.filter(|&through| through > limit) {
            let id = &source.id;
            let day = through.saturating_add(-1).day();
            let detail =
                format!("{id} has data for {day}, in the future; `dpk retract` takes it out");
            alarms.push(Alarm::new(format!("future-{id}"), detail));
        }
    }
    alarms
}

/// An alarm for the days that should have been compacted by `now`.
fn uncompacted(snapshot: &Snapshot, now: Timestamp) -> Option<Alarm> {
    let is_overdue = |day: &Day| {
        let end = day.span().end();
        let awaited = snapshot.registry().iter().filter(|source| !source.is_sample());
        let daily = awaited.filter(|source| source.bit().is_some());
        let due = daily.filter_map(|source| source.due_after(end)).max().unwrap_or(end);
        due.saturating_add(COMPACTION_GRACE_SECONDS) < now
    };
    let mut days = BTreeSet::new();
    for dataset in [Dataset::Names, Dataset::Domains] {
        let packs = snapshot.root().entries(dataset);
        // A late segment within or before a week that another writer has merged can never be merged.
        let long_packs = packs.iter().filter(|pack| pack.tier() > Tier::Day);
        let merged_until = long_packs.map(|pack| pack.span().end()).max().unwrap_or(Timestamp::MIN);
        let is_unmerged = |pack: &&Entry| {
            pack.tier() < Tier::Day
                && pack.span().start() >= merged_until
                && !pack.sources().iter().all(SourceId::is_bridge)
        };
        days.extend(packs.iter().filter(is_unmerged).map(|pack| pack.span().start().day()));
    }
    let days: Vec<Day> = days.into_iter().filter(is_overdue).collect();
    let detail = format!("no compaction has merged {}", Day::display_runs(&days));
    (!days.is_empty()).then(|| Alarm::new("uncompacted", detail))
}

/// An alarm for each source that has no data, and whose last fetch has failed.
fn failing(status: &Status, state: &State, today: Day) -> Vec<Alarm> {
    let has_data = |id: &SourceId| {
        status.sources.iter().any(|source| source.id == *id && source.through.is_some())
    };
    let mut alarms = Vec::new();
    for (id, day) in state.failing() {
        if day >= today.saturating_add(-ANOMALY_DAYS) && !has_data(&id) {
            let detail = format!("{id} has given no data, and its last fetch failed, on {day}");
            alarms.push(Alarm::new(format!("failing-{id}"), detail));
        }
    }
    alarms
}

/// An alarm for a root that is older than `max_age`, and one for each source that is late or down.
fn staleness(status: &Status, max_age: Duration) -> Vec<Alarm> {
    let mut alarms = Vec::new();
    if status.root_age_s > max_age.as_secs() {
        let detail = format!("the root is stale: it was made at {}", status.created);
        alarms.push(Alarm::new("stale-root", detail));
    }
    for source in &status.sources {
        if source.status != Freshness::Ok
            && let Some(through) = source.through
        {
            let id = &source.id;
            let detail = format!("{id} is {}: its data ends at {through}", source.status);
            alarms.push(Alarm::new(format!("stale-{id}"), detail));
        }
    }
    alarms
}

/// An alarm for each source that has had a day quarantined, and not released, in the week up to the root.
pub(crate) fn quarantines(status: &Status, state: &State) -> Vec<Alarm> {
    let since = status.created.day().saturating_add(-ANOMALY_DAYS);
    let mut alarms = Vec::new();
    for source in &status.sources {
        let id = &source.id;
        let days: Vec<String> = state
            .history(id)
            .iter()
            .filter(|volume| volume.quarantined && volume.day >= since)
            .map(|volume| volume.day.to_string())
            .collect();
        if !days.is_empty() {
            let days = days.join(", ");
            let detail =
                format!("{id} gave an unusual volume on {days}, which is kept out of the feeds");
            alarms.push(Alarm::new(format!("anomaly-{id}"), detail));
        }
    }
    alarms
}

#[cfg(test)]
mod tests {
    use dpk::store::WritableStore;
    use dpk_writer::MemoryStore;
    use dpk_writer::live::{Adapter, Fetch, Run};

    use super::*;

    /// Gives ten synthetic domains on the first day of 2026, and only one on the second.
    struct Dwindling;

    impl Adapter for Dwindling {
        type Cursor = ();

        fn source(&self) -> Result<SourceId> {
            "whoisds".parse()
        }

        fn fetch(&self, (): (), run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
            for (day, count) in [("2026-01-01", 10), ("2026-01-02", 1)] {
                let names = (0..count).map(|number| format!("{day}-{number}.com"));
                let added =
                    run.day(day.parse()?, "https://lists.example/", |batch| batch.extend(names))?;
                assert_eq!(added.refused(), 0);
            }
            Ok(())
        }
    }

    #[test]
    fn a_quarantine_alarms_for_a_week_or_until_it_is_released() -> Result<()> {
        let store = MemoryStore::default();
        let fetch = Fetch::new().now("2026-01-03T12:00:00Z".parse()?);
        fetch.advance(&store, &[fetch.propose(&Dwindling, &store)?])?;
        let alarms_on = |day: &str| -> Result<Vec<String>> {
            let mut status = Corpus::open(&store)?.status();
            status.created = day.parse::<Day>()?.start();
            let alarms = quarantines(&status, &State::read(&store)?);
            Ok(alarms.into_iter().map(|alarm| alarm.id).collect())
        };
        assert_eq!(alarms_on("2026-01-09")?, ["anomaly-whoisds"]);
        assert!(alarms_on("2026-01-10")?.is_empty());

        fetch.release(&store, Dwindling.source()?, "2026-01-02".parse()?)?;
        assert!(alarms_on("2026-01-03")?.is_empty());
        Ok(())
    }
}
