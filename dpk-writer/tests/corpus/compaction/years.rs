//! Ingests and compacts fourteen months, a day at a time.

use dpk::{Dataset, Result, Tier};
use dpk_fixtures::corpus::compaction::{feed, live};
use dpk_fixtures::corpus::{at, audit, builder, day, open, prepare};
use dpk_writer::{Compaction, MemoryStore};

/// From 20 November 2026 to 20 January 2028.
const DAYS: std::ops::RangeInclusive<i64> = 323..=749;

/// The skipped days include single days, a whole week, the last of a month and the first of a year.
fn is_skipped(number: i64) -> bool {
    number % 23 == 0 || (431..=439).contains(&number) || [364, 365, 545].contains(&number)
}

#[test]
fn the_live_set_stays_small_and_every_day_keeps_its_rows() -> Result<()> {
    let store = MemoryStore::default();
    let days = Vec::from_iter(DAYS.filter(|&number| !is_skipped(number)));
    let mut most = 0;
    for &number in &days {
        // Every root is read back as a writer must, by the next ingest or compaction.
        let time = at(number, 80_000);
        let source = if number % 50 == 49 { "isc-new" } else { "whoisds" };
        let names = [format!("d{number}.com"), format!("d{}.com", days[0]), "always.com".into()];
        prepare(builder(source).now(time), &store, number, &names)?.commit()?;
        Compaction::new().dumps(false).now(time).run(&store)?;

        let corpus = open(&store)?;
        for dataset in [Dataset::Domains, Dataset::Feed] {
            let packs = corpus.snapshot().root().entries(dataset);
            let count =
                |tier| packs.iter().filter(|pack| pack.tier() == tier && pack.count() > 0).count();
            // The corpus starts within a month and a year, which keep their days, weeks and months.
            let counts = [Tier::Segment, Tier::Day, Tier::Week, Tier::Month].map(count);
            assert!(
                counts
                    .into_iter()
                    .zip([0, 13 + 4, 4 + 1, 11 + 1])
                    .all(|(count, most)| count <= most),
                "{counts:?}"
            );
            most = most.max(packs.len());
        }
    }
    assert!((20..=35).contains(&most), "{most}");

    let tags = live(&store, Dataset::Feed)?;
    let before_2028 =
        ["d-20261120", "d-20261121", "d-20261122", "w-2026w48", "d-20261130", "m-202612", "y-2027"];
    assert_eq!(tags[..7], before_2028.map(|unit| format!("feed-{unit}")));
    let expected = days.iter().map(|&number| format!("d{number}.com {}", day(number)));
    assert_eq!(feed(&store)?[1..], Vec::from_iter(expected));
    audit(&store)
}
