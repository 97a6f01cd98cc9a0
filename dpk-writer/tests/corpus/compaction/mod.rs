//! Compaction and the feeds. Day 4 is Monday, 5 January 2026.

mod additions;
mod dumps;
mod failures;
mod feed_queries;
mod hours;
mod late;
mod model;
mod split;
mod verdicts;
mod years;

use dpk::root::Entry;
use dpk::store::{Store, WritableStore};
use dpk::{Dataset, Result, Span, Timestamp};
use dpk_reader::blocking::FeedQuery;
use dpk_writer::{Compacted, Compaction, Observation};

use crate::fixture::{builder, ingest, now, open};

fn compact(store: &(impl WritableStore + Sync)) -> Result<Compacted> {
    compact_at(store, now())
}

fn compact_at(store: &(impl WritableStore + Sync), time: Timestamp) -> Result<Compacted> {
    Compaction::new().now(time).dumps(false).run(store)
}

/// On each of `days`, `local` sees `dDAY.com` and `always.com`.
fn daily(store: &impl WritableStore, days: impl IntoIterator<Item = i64>) -> Result<()> {
    days.into_iter().try_for_each(|day| {
        ingest(store, "local", day, &[&format!("d{day}.com"), "always.com"]).map(drop)
    })
}

/// Ingests a stream's windows of ten minutes from `start` to `end`, with each sighting in its own.
fn stream(
    store: &impl WritableStore,
    source: &str,
    (start, end): (Timestamp, Timestamp),
    sightings: &[(&str, Timestamp, Observation)],
) -> Result<()> {
    let mut ingest = builder(source).now(end).start(store)?;
    for from in (0..end.seconds() - start.seconds()).step_by(600).map(|it| start.saturating_add(it))
    {
        let span = Span::new(from, from.saturating_add(600)).unwrap();
        let mut window = ingest.window(span)?;
        for &(name, _, seen) in sightings.iter().filter(|(_, time, _)| span.contains(*time)) {
            assert_eq!(window.add(name, seen)?, Ok(()));
        }
    }
    ingest.commit().map(drop)
}

fn seen(name: &str, time: Timestamp) -> (&str, Timestamp, Observation) {
    (name, time, Observation::at(time))
}

fn names(query: &FeedQuery<impl Store>) -> Result<Vec<String>> {
    query.rows()?.map(|row| Ok(row?.name.into())).collect()
}

/// Each new domain as `NAME FIRST_SEEN FLAGS...`, oldest first, suspect or not.
fn feed(store: &impl Store) -> Result<Vec<String>> {
    let query = open(store)?.new_domains().suspect(dpk_reader::Inclusion::Include);
    let rows = query.order(dpk_reader::Order::OldestFirst).rows()?;
    rows.map(|row| {
        row.map(|it| {
            it.flag_names()
                .fold(format!("{} {}", it.name, it.first_seen), |all, flag| all + " " + flag)
        })
    })
    .collect()
}

/// The tags of the live packs of `dataset`, but for bridges.
fn live(store: &impl Store, dataset: Dataset) -> Result<Vec<String>> {
    let corpus = open(store)?;
    let entries = corpus.snapshot().root().entries(dataset).iter();
    let has_data = |entry: &&Entry| !entry.sources().iter().all(|id| id.is_bridge());
    Ok(entries.filter(has_data).map(|entry| entry.tag().to_string()).collect())
}
