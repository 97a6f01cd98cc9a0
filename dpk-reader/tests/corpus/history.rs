//! Past roots are opened by digest, tag, number and time.

use dpk::{ErrorKind, Result, Tag};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{assert_fails, at, hosts, ingest_at, names_under, now, open};
use dpk_reader::blocking::Corpus;
use dpk_reader::{Options, WhichRoot};
use dpk_writer::MemoryStore;

#[test]
fn every_root_answers_as_it_did_however_it_is_named() -> Result<()> {
    let store = MemoryStore::default();
    let hosts = hosts(6);
    let mut roots = Vec::new();
    for (number, host) in (1..).zip(&hosts) {
        roots.push(ingest_at(&store, at(number, 100), number, host)?.root);
        // This root gets its tag, and is never live.
        let loser = Remote::new(&store, Fault::LosesMove);
        assert!(ingest_at(&loser, at(number, 200), number, "lost.example.com").is_err());
    }
    for (number, root) in (1..).zip(roots) {
        let times = [at(number, 100), at(number, 200), at(number + 1, 99)].map(WhichRoot::Time);
        let names =
            [root.into(), Tag::root(at(number, 100)).into(), WhichRoot::Number(number as u64)];
        for which in times.into_iter().chain(names) {
            let corpus = Corpus::open_at(&store, which.clone(), Options::new())?;
            assert_eq!(corpus.digest(), root, "{which}");
            assert_eq!(names_under(&corpus, "com")?, hosts[..number as usize]);
        }
    }
    for which in
        [at(1, 99).into(), WhichRoot::Number(0), WhichRoot::Number(7), Tag::root(now()).into()]
    {
        assert_fails(open(&store)?.at(which), ErrorKind::NotFound, "the store has no root");
    }
    Ok(())
}

#[test]
fn finding_a_time_does_not_read_the_roots_since() -> Result<()> {
    let store = MemoryStore::default();
    for (number, host) in (1..).zip(hosts(30)) {
        ingest_at(&store, at(number, 0), number, &host)?;
    }
    let remote = Remote::new(&store, Fault::None);
    let open_at = dpk_reader::Corpus::open_at(&remote, at(2, 5), Options::new());
    let (corpus, cost) = remote.measure(open_at);
    assert_eq!(corpus?.snapshot().root().seq(), 2);
    assert_eq!(cost.round_trips, 2 + 1 + 4 * 2);
    Ok(())
}

#[test]
fn a_revision_says_what_came_and_went() -> Result<()> {
    let store = MemoryStore::default();
    ingest_at(&store, now(), 1, "a.example.com")?;
    let merged = ingest_at(&store, now(), 1, "b.example.com")?;
    let second = open(&store)?;
    let first = second.previous()?.unwrap();
    assert!(first.previous()?.is_none());

    let old = first.revision(None);
    let new = second.revision(Some(&first));
    assert_eq!(old.root_seq, 1);
    assert_eq!(old.packs, 2);
    assert_eq!(old.added.len(), 2);
    assert_eq!(old.removed.len(), 0);
    assert!(new.added.contains(&merged.packs[0].tag));
    assert!(new.removed.contains(&old.added[0]));
    assert_eq!(new.root, merged.root);
    assert_eq!(new.packs, 2);
    assert_eq!(new.withdrawn.len(), 0);
    Ok(())
}

#[test]
fn a_root_is_typed_in_any_case_and_with_or_without_its_prefix() -> Result<()> {
    let digest = dpk::Digest::of(b"a root");
    for (text, root) in [
        (digest.to_string().to_uppercase(), digest.into()),
        (format!(" {} ", digest.sha256()), digest.into()),
        ("Latest".into(), WhichRoot::Latest),
        ("R-20260102T000000Z".into(), Tag::root(at(1, 0)).into()),
        ("2026-01-02T02:00:00+02:00".into(), at(1, 0).into()),
        ("7".into(), WhichRoot::Number(7)),
    ] {
        assert_eq!(WhichRoot::parse_typed(&text, now())?, root);
    }
    for text in ["", "sha256:abc", "yesteryear", "-1"] {
        assert_fails(
            WhichRoot::parse_typed(text, now()),
            ErrorKind::InvalidArgument,
            "whole digest",
        );
    }
    Ok(())
}
