//! The provisional feed, and what the exact join makes of it.

use std::ops::Range;

use dpk::ledger::{Delta, Filter};
use dpk::store::Package;
use dpk::{Dataset, Result, Tag, Timestamp};
use dpk_fixtures::corpus::compaction::{
    Sighting, compact, compact_at, feed, live, names, seen, stream,
};
use dpk_fixtures::corpus::{at, audit, day, ingest, open};
use dpk_reader::blocking::wait;
use dpk_reader::{Inclusion, fetch};
use dpk_writer::{Compaction, MemoryStore};

const HOUR: i64 = 3600;
const DAY: u64 = 86_400;

fn hours(from: i64, to: i64) -> Range<Timestamp> {
    at(299, from * HOUR)..at(299, to * HOUR)
}

fn aged(name: &str, seconds: i64, age: u64) -> Sighting<'_> {
    seen(name, at(299, seconds)).with_certificate_age(age)
}

#[test]
fn a_domain_gets_one_provisional_row_which_the_day_confirms_or_takes_back() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 297, &["old.com"])?;
    let first = ["old.com", "new.com", "doubtful.com"].map(|name| seen(name, at(299, 15_129)));
    stream(&store, "oi-nrd", hours(4, 5), &first)?;
    compact_at(&store, at(299, 5 * HOUR))?;
    stream(
        &store,
        "oi-nrd",
        hours(5, 6),
        &["new.com", "newer.com"].map(|name| seen(name, at(299, 5 * HOUR))),
    )?;
    let outcome = compact_at(&store, at(299, 6 * HOUR))?;
    assert_eq!(
        Vec::from_iter(outcome.built.iter().map(|pack| pack.tag.as_str())),
        ["domains-h-2026102705", "feed-h-2026102705"]
    );
    assert_eq!(
        feed(&store)?[1..],
        [
            "doubtful.com 2026-10-27T04:12:09Z provisional",
            "new.com 2026-10-27T04:12:09Z provisional",
            "newer.com 2026-10-27T05:00:00Z provisional",
        ]
    );
    let query = open(&store)?.new_domains();
    assert_eq!(names(&query.clone().provisional(Inclusion::Exclude))?, ["old.com"]);
    assert_eq!(query.rows()?.meta().window.unwrap().unbuilt_days, [day(299)]);
    audit(&store)?;

    ingest(&store, "local", 298, &["doubtful.com"])?;
    ingest(&store, "isc-new", 299, &["new.com"])?;
    compact(&store)?;
    assert_eq!(
        feed(&store)?[1..],
        [
            "doubtful.com 2026-10-26",
            "new.com 2026-10-27 corroborated",
            "newer.com 2026-10-27T05:00:00Z"
        ]
    );
    assert_eq!(live(&store, Dataset::Feed)?[2..], ["feed-d-20261027"]);
    Ok(())
}

#[test]
fn the_filter_and_the_delta_are_stored_for_other_writers() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 298, &["old.com"])?;
    stream(&store, "oi-nrd", hours(0, 1), &[seen("new.com", at(299, 5))])?;
    compact_at(&store, at(299, HOUR))?;

    let layer = |tag: &str, title| {
        let manifest =
            wait(fetch::manifest(&store, Package::State, tag.parse::<Tag>()?.into()))?.unwrap();
        let bytes = wait(fetch::layer(&store, Package::State, &manifest, title, 999))?.unwrap();
        Ok::<_, dpk::Error>((bytes, manifest.annotation("filter").map(String::from)))
    };
    let filter = Filter::parse(&layer("ledger-filter-20261026", Filter::TITLE)?.0)?;
    assert!(filter.contains(b"com.old"));
    assert!(!filter.contains(b"com.new"));
    assert!(filter.as_of() == at(299, 0));
    let (delta, named) = layer("ledger-delta", Delta::TITLE)?;
    assert!(!Delta::parse(&delta, &filter)?.insert(b"com.new"));
    assert_eq!(named.unwrap(), "ledger-filter-20261026");
    Ok(())
}

#[test]
fn the_filter_follows_a_backfill_and_a_retraction() -> Result<()> {
    let store = MemoryStore::default();
    let time = at(299, HOUR);
    ingest(&store, "local", 297, &["a.com"])?;
    stream(&store, "oi-nrd", hours(0, 1), &["a.com", "b.com"].map(|name| seen(name, at(299, 5))))?;
    let provisional = || names(&open(&store)?.new_domains().provisional(Inclusion::Only));
    compact_at(&store, time)?;
    assert_eq!(provisional()?, ["b.com"]);

    ingest(&store, "local", 298, &["b.com"])?;
    Compaction::new().now(time).retract("local".parse()?, day(297)).run(&store)?;
    assert_eq!(provisional()?, ["a.com"]);
    Ok(())
}

#[test]
fn a_late_window_moves_a_row_to_its_earlier_hour() -> Result<()> {
    let store = MemoryStore::default();
    stream(&store, "oi-nrd", hours(0, 2), &[seen("a.com", at(299, HOUR))])?;
    compact_at(&store, at(299, 2 * HOUR))?;
    stream(&store, "oi-nrd", hours(0, 1), &[seen("a.com", at(299, 7))])?;
    compact_at(&store, at(299, 2 * HOUR))?;
    assert_eq!(feed(&store)?, ["a.com 2026-10-27T00:00:07Z provisional"]);
    Ok(())
}

#[test]
fn a_certificates_age_counts_in_the_first_hour_whether_or_not_that_was_built() -> Result<()> {
    let sightings = [
        aged("a-week.com", 4 * HOUR, 7 * DAY),
        aged("b-over-a-week.com", 4 * HOUR, 7 * DAY + 1),
        aged("c-renewed-at-once.com", 4 * HOUR, 30 * DAY),
        aged("c-renewed-at-once.com", 5 * HOUR - 1, 60),
        aged("d-renewed-later.com", 4 * HOUR, 30 * DAY),
        aged("d-renewed-later.com", 9 * HOUR, 60),
    ];
    let flags = |store| -> Result<Vec<u8>> {
        let query = open(store)?.new_domains().suspect(Inclusion::Include);
        query
            .order(dpk_reader::Order::OldestFirst)
            .rows()?
            .map(|row| Ok(row?.flags.bits()))
            .collect()
    };
    let stores = [MemoryStore::default(), MemoryStore::default()];
    for (store, builds_hours) in stores.iter().zip([true, false]) {
        stream(store, "oi-nrd", hours(4, 10), &sightings)?;
        if builds_hours {
            compact_at(store, at(299, 10 * HOUR))?;
            assert_eq!(flags(store)?, [1, 19, 1, 19]);
        }
        compact(store)?;
        assert_eq!(flags(store)?, [0, 18, 0, 18]);

        let query = open(store)?.new_domains();
        let page = query.page(dpk_reader::Paging::limit(9))?;
        assert_eq!(page.data.len(), 2);
        assert_eq!(page.meta.window.unwrap().suspect_hidden, 2);
        assert_eq!(
            names(&query.clone().suspect(Inclusion::Only))?,
            ["d-renewed-later.com", "b-over-a-week.com"]
        );
        assert_eq!(query.count_by_suffix()?.data["com"].suspect, 2);
    }
    Ok(())
}
