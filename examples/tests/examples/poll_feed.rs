//! The example that polls the feed prints each new domain once.

use dpk_reader::blocking::Follower;
use dpk_reader::{MemoryStore, Options, Result};
use dpk_writer::{Compaction, Ingest};

#[expect(dead_code, reason = "its main is not called")]
#[path = "../../poll_feed.rs"]
mod example;

fn add_and_compact(store: &MemoryStore, day: &str, name: &str) -> Result<()> {
    let now: dpk::Timestamp = "2026-11-01T00:00:00Z".parse()?;
    let mut ingest = Ingest::builder("synthetic".parse()?).now(now).start(store)?;
    assert_eq!(ingest.day(day.parse()?)?.add(name)?, Ok(()));
    ingest.commit()?;
    Compaction::new().now(now).dumps(false).run(store).map(drop)
}

#[test]
fn it_prints_the_last_day_and_then_only_what_is_added() -> Result<()> {
    let store = MemoryStore::default();
    add_and_compact(&store, "2026-10-26", "old.com")?;
    add_and_compact(&store, "2026-10-27", "recent.com")?;

    let follower = Follower::new(&store, Options::new());
    let mut last_root = None;
    let mut look = || -> Result<Vec<String>> {
        let mut out = Vec::new();
        last_root = Some(example::print_new_domains(&follower, last_root, &mut out)?);
        let rows = serde_json::Deserializer::from_slice(&out).into_iter();
        Ok(rows
            .map(|row: Result<dpk_reader::answer::Arrival, _>| row.unwrap().name.into())
            .collect())
    };
    assert_eq!(look()?, ["recent.com"]);
    assert!(look()?.is_empty());

    add_and_compact(&store, "2026-10-26", "late.com")?;
    assert_eq!(look()?, ["late.com"]);
    Ok(())
}
