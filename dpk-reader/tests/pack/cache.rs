//! The cache saves requests, and keeps within its bound.

use dpk::{Dataset, KeyRange, Result};
use dpk_fixtures::Random;
use dpk_fixtures::pack::forge::Files;
use dpk_fixtures::pack::{key, layout, name, numbered, scan, scan_back, verify, write};
use dpk_reader::pack::Pack;
use dpk_reader::verify::{Verdict, Verifier};
use dpk_reader::{Cache, Options};
use pollster::block_on;

use crate::probe::Probe;

/// Returns a pack of twenty blocks of 100 records, under one index page.
fn probe() -> Probe {
    let pack = write(layout(Dataset::Names, 100, 64), &numbered(2000));
    Probe::new(&Files::of(&pack)).with_digests_of(&pack)
}

fn open(probe: Probe, cache: &Cache) -> Result<Pack<Probe>> {
    let pack = block_on(Pack::open(probe, Options::new().cache(cache.clone())))?;
    pack.source().requests();
    Ok(pack)
}

/// Returns the number of requests that it takes to find record `number`.
fn cost(pack: &Pack<Probe>, number: usize) -> usize {
    assert_eq!(block_on(pack.get(key(number))), Ok(Some(name(key(number)))));
    pack.source().requests().len()
}

#[test]
fn a_block_that_one_query_read_serves_all_others() -> Result<()> {
    let pack = open(probe(), &Cache::default())?;
    let range = || KeyRange::new(key(150)..key(250));
    assert_eq!([100, 199, 200].map(|number| cost(&pack, number)), [1, 0, 1]);
    assert_eq!(scan(&pack, range())?, numbered(250)[150..]);
    assert_eq!(scan_back(&pack, range())?, numbered(250)[150..]);
    assert_eq!(block_on(pack.get_many(&[key(299)]))?, [Some(name(key(299)))]);
    assert_eq!(pack.source().requests(), []);
    Ok(())
}

#[test]
fn a_page_is_read_once() -> Result<()> {
    let files = Files::of(&write(layout(Dataset::Names, 1, 64), &numbered(2500)));
    let pack = open(Probe::new(&files), &Cache::default())?;
    assert_eq!([2498, 2499].map(|number| cost(&pack, number)), [2, 1]);
    assert_eq!(scan(&pack, KeyRange::new(key(2498)..))?.len(), 2);
    assert_eq!(pack.source().requests(), []);
    Ok(())
}

#[test]
fn the_cache_keeps_within_its_bound() -> Result<()> {
    let mut random = Random(5);
    for capacity in [0, 500, 2000, 6000, 20_000] {
        let cache = Cache::new(capacity);
        let pack = open(probe(), &cache)?;
        let mut fullest = 0;
        for _ in 0..100 {
            cost(&pack, random.within(0..=1999));
            fullest = fullest.max(cache.bytes());
        }
        assert!((capacity.saturating_sub(2000)..=capacity).contains(&fullest), "{fullest}");
    }
    Ok(())
}

#[test]
fn the_block_used_longest_ago_goes_first() -> Result<()> {
    let roomy = Cache::default();
    let pack = open(probe(), &roomy)?;
    assert_eq!([0, 100].map(|number| cost(&pack, number)), [1, 1]);

    let pack = open(probe(), &Cache::new(roomy.bytes()))?;
    assert_eq!([0, 100, 0, 200, 0, 100].map(|number| cost(&pack, number)), [1, 1, 0, 1, 0, 1]);
    Ok(())
}

#[test]
fn a_long_scan_keeps_only_its_first_blocks() -> Result<()> {
    let pack = open(probe(), &Cache::default())?;
    scan(&pack, KeyRange::all())?;
    pack.source().requests();
    assert_eq!([0, 399, 400, 1999].map(|number| cost(&pack, number)), [0, 0, 1, 1]);
    Ok(())
}

#[test]
fn packs_share_blocks_only_if_they_share_a_digest() -> Result<()> {
    let cache = Cache::default();
    assert_eq!([cost(&open(probe(), &cache)?, 0), cost(&open(probe(), &cache)?, 0)], [1, 0]);
    for (number, has_digests) in [(1, true), (2, false), (3, false)] {
        let pack = write(layout(Dataset::Names, 100, 64), [&name(key(number))]);
        let probe = Probe::new(&Files::of(&pack));
        let probe = if has_digests { probe.with_digests_of(&pack) } else { probe };
        assert_eq!(cost(&open(probe, &cache)?, number), 1);
    }
    Ok(())
}

#[test]
fn the_verifier_leaves_the_cache_alone() {
    let cache = Cache::default();
    let report = verify(&Verifier::new().options(Options::new().cache(cache.clone())), probe());
    assert_eq!(report.verdict(), Verdict::Ok);
    assert_eq!(cache.bytes(), 0);
}
