//! What is built, what waits, and why.

use dpk::{Dataset, Result, Timestamp};
use dpk_fixtures::corpus::compaction::{compact_at, daily, live, seen, stream};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{at, ingest, now};
use dpk_writer::{Compaction, MemoryStore};

/// The part of a plan that concerns `domains`.
struct DomainsPlan {
    steps: Vec<String>,
    /// Each pack that waits, with the reason.
    waits: Vec<String>,
}

fn plan_at(store: &MemoryStore, time: Timestamp) -> Result<DomainsPlan> {
    let counted = Remote::new(store, Fault::None);
    let plan = Compaction::new().now(time).plan(&counted)?;
    assert_eq!(counted.writes(), 0);
    let steps = plan.steps().iter().map(|step| step.unit.to_string());
    let waits = plan.waiting().iter().map(|waiting| format!("{} {}", waiting.unit, waiting.reason));
    let of_domains = |text: String| Some(text.strip_prefix("domains-")?.to_owned());
    Ok(DomainsPlan {
        steps: steps.filter_map(of_domains).collect(),
        waits: waits.filter_map(of_domains).collect(),
    })
}

#[track_caller]
fn assert_waits(store: &MemoryStore, time: Timestamp, text: &str) {
    let waits = plan_at(store, time).unwrap().waits;
    assert!(waits.iter().any(|wait| wait.starts_with(text)), "{waits:#?}");
}

#[test]
fn a_week_is_built_once_it_has_ended_and_the_data_has_reached_its_end() -> Result<()> {
    let store = MemoryStore::default();
    daily(&store, [4, 5, 8])?;
    assert_waits(&store, at(10, 0), "w-2026w02 waits until it has ended");
    assert_waits(&store, now(), "w-2026w02 waits for data of its last day");
    daily(&store, [12])?;
    let DomainsPlan { steps, waits } = plan_at(&store, now())?;
    assert_eq!(steps, ["d-20260105", "d-20260106", "d-20260109", "d-20260113", "w-2026w02"]);
    assert_eq!(waits[1], "m-202601 is not built, as it starts before the corpus");
    Ok(())
}

#[test]
fn a_week_that_crosses_a_month_leaves_its_days_to_the_months() -> Result<()> {
    let store = MemoryStore::default();
    daily(&store, [0, 4, 26, 30, 31, 32])?;
    assert_waits(&store, now(), "w-2026w05 is not built, as it crosses");
    let outcome = compact_at(&store, now())?;
    assert_eq!(
        live(&store, Dataset::Names)?,
        ["names-m-202601", "names-d-20260201", "names-d-20260202"]
    );
    assert_eq!(live(&store, Dataset::NewName)?[0], "new-name-m-202601");

    let weeks = outcome.built.iter().filter(|pack| pack.unit.tier == dpk::Tier::Week);
    assert!(weeks.clone().count() == 4);
    assert!(weeks.into_iter().all(|pack| pack.tag.as_str().ends_with("w02")));
    Ok(())
}

#[test]
fn a_day_waits_for_a_publisher_only_while_it_can_be_on_time() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "thc-ct", 9, &["a.com"])?;
    daily(&store, [4, 10])?;
    let due = at(11, 6 * 3600);
    assert_waits(&store, due, "d-20260111 waits for thc-ct, until 2026-01-12T06:00:00Z");
    assert_waits(&store, due, "w-2026w02 waits for its days");
    for time in [at(10, 7), due.saturating_add(1)] {
        assert!(plan_at(&store, time)?.steps.contains(&"d-20260111".into()), "{time}");
    }

    // Once a day has been in the feed, it is not held back again.
    compact_at(&store, at(10, 7))?;
    ingest(&store, "other", 10, &["b.com"])?;
    assert!(plan_at(&store, due)?.steps.contains(&"d-20260111".into()));
    Ok(())
}

#[test]
fn today_waits_while_a_stream_writes_it_and_an_hour_until_it_is_whole() -> Result<()> {
    let store = MemoryStore::default();
    daily(&store, [9])?;
    stream(&store, "oi-nrd", at(9, 1200)..at(9, 4800), &[seen("a.com", at(9, 1300))])?;
    assert_eq!(plan_at(&store, at(9, 4900))?.steps, ["h-2026011000"]);
    assert_waits(&store, at(9, 4900), "h-2026011001 waits until it has ended");
    assert_waits(&store, at(9, 7300), "h-2026011001 waits for oi-nrd");

    assert_eq!(plan_at(&store, at(9, 80_000))?.steps, ["h-2026011000", "h-2026011001"]);
    assert_waits(&store, at(9, 80_000), "d-20260110 waits while oi-nrd is writing it");
    assert_eq!(plan_at(&store, at(10, 0))?.steps[2], "d-20260110");
    Ok(())
}
