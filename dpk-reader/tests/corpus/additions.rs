//! Queries for what has been added since an earlier root.

use std::collections::BTreeSet;

use dpk::{Digest, Result};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::compaction::{compact, compact_at, names, seen, stream};
use dpk_fixtures::corpus::{at, day, ingest, name, names_under, now, open};
use dpk_reader::Inclusion;
use dpk_writer::{Compaction, MemoryStore};

#[test]
fn a_provisional_row_that_turns_exact_is_added_once() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 298, &["old.com"])?;
    let before = compact(&store)?.root;
    stream(&store, "oi-nrd", at(299, 0)..at(299, 3600), &[seen("new.com", at(299, 5))])?;
    let provisional = compact_at(&store, at(299, 3600))?.root;
    let added = |root: Digest, provisional| -> Result<Vec<String>> {
        let rows = open(&store)?.new_domains().provisional(provisional).added_since(root)?;
        rows.map(|row| Ok(row?.name.into())).collect()
    };
    assert_eq!(added(before, Inclusion::Include)?, ["new.com"]);
    assert!(added(before, Inclusion::Exclude)?.is_empty());

    ingest(&store, "isc-new", 299, &["new.com", "listed.com"])?;
    compact(&store)?;
    assert_eq!(added(provisional, Inclusion::Include)?, ["listed.com"]);
    assert_eq!(added(provisional, Inclusion::Exclude)?, ["listed.com", "new.com"]);
    Ok(())
}

#[test]
fn additions_are_the_difference_of_two_answers_after_any_history() -> Result<()> {
    for seed in 0..6 {
        let store = MemoryStore::default();
        let mut random = Random(seed);
        ingest(&store, "local", 3, &["a.d0.com"])?;
        compact(&store)?;
        for _ in 0..8 {
            let before = open(&store)?;
            let source = random.pick(&["local", "other"]);
            let number = 4 + random.below(10) as i64;
            let list = [(); 4].map(|()| format!("h{}.d{}.com", random.below(3), random.below(20)));
            ingest(&store, source, number, &list)?;
            match random.below(4) {
                0 => {}
                1 => {
                    let compaction = Compaction::new().now(now()).dumps(false);
                    compaction.retract(source.parse()?, day(number)).run(&store)?;
                }
                _ => {
                    compact(&store)?;
                }
            }
            let after = open(&store)?;
            let only_in = |new: Vec<String>, old: Vec<String>| {
                &BTreeSet::from_iter(new) - &BTreeSet::from_iter(old)
            };

            let added =
                after.new_domains().added_since(before.digest())?.map(|row| Ok(row?.name.into()));
            let expected = only_in(names(&after.new_domains())?, names(&before.new_domains())?);
            assert_eq!(added.collect::<Result<BTreeSet<String>>>()?, expected, "seed {seed}");

            let added = after
                .names_under(&name("com"))
                .added_since(before.digest())?
                .map(|row| Ok(row?.name.into()));
            let expected = only_in(names_under(&after, "com")?, names_under(&before, "com")?);
            assert_eq!(added.collect::<Result<BTreeSet<String>>>()?, expected, "seed {seed}");
        }
    }
    Ok(())
}
