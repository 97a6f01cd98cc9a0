//! What an operator should look into, for `dpk status --check` and the watchdog.

use std::fmt;
use std::time::Duration;

use dpk::source::Freshness;
use dpk_reader::answer::Status;
use dpk_writer::live::State;

/// A quarantine that is older than this is taken to have been looked into.
const ANOMALY_DAYS: i32 = 7;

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

/// An alarm for a root that is older than `max_age`, and one for each source that is late or down.
pub(crate) fn staleness(status: &Status, max_age: Duration) -> Vec<Alarm> {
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
    use dpk_writer::live::{Adapter, Fetch, Run};
    use dpk_writer::reader::blocking::Corpus;
    use dpk_writer::{Day, MemoryStore, Result, SourceId};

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
