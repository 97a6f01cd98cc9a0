//! Which sources and days an ingest takes, and which bits they get.

use dpk::record::{Basis, Confidence};
use dpk::source::Kind;
use dpk::{Dataset, ErrorKind, Precision, Refusal, Result, RootFault, Span};
use dpk_fixtures::corpus::{
    TODAY, assert_fails, at, audit, builder, day, ingest, ingest_window, name, new_folder_store,
    now, open, prepare, ten_minutes,
};
use dpk_writer::{MemoryStore, Observation};

const INVALID: ErrorKind = ErrorKind::InvalidArgument;

fn bit(store: &MemoryStore, id: &str) -> Result<u8> {
    Ok(open(store)?.snapshot().registry().get(id).unwrap().bit().unwrap().get())
}

#[test]
fn days_run_from_2026_to_today() -> Result<()> {
    let store = MemoryStore::default();
    assert_fails(ingest(&store, "local", -1, &["a.com"]), INVALID, "date an older list 2026-01-01");
    assert_fails(ingest(&store, "local", TODAY + 1, &["a.com"]), INVALID, "in the future");
    ingest(&store, "local", TODAY, &["a.com"])?;
    ingest(&store, "local", 0, &["a.com"])?;
    let seen = open(&store)?.name(&name("a.com"))?.data.unwrap().host.seen;
    assert_eq!(seen.first, day(0).into());
    assert_eq!(seen.last, day(TODAY).into());
    Ok(())
}

#[test]
fn a_stream_takes_no_days_and_a_list_no_windows() {
    let store = MemoryStore::default();
    assert_fails(ingest(&store, "oi-cs", 1, &["a.com"]), INVALID, "such as oi-cs-daily");
    assert_fails(ingest_window(&store, "local", at(1, 0), "a.com"), INVALID, "has no windows");
}

#[test]
fn a_window_lies_in_one_past_hour_and_holds_its_sightings() -> Result<()> {
    let mut ingest = builder("oi-cs").start(MemoryStore::default())?;
    assert_fails(ingest.window(ten_minutes(at(1, 3001))), INVALID, "one UTC hour");
    assert_fails(ingest.window(ten_minutes(at(0, -600))), INVALID, "before 2026");
    assert_fails(ingest.window(ten_minutes(now().saturating_add(1))), INVALID, "in the future");

    let mut window = ingest.window(Span::new(at(1, 0), at(1, 3600)).unwrap())?;
    for outside in [at(1, -1), at(1, 3600)] {
        assert_fails(window.add("a.com", Observation::at(outside)), INVALID, "is outside");
    }
    let inside = Observation::at(at(1, 3599));
    assert_fails(
        window.add("a.com", inside.claiming(Basis::Zone, Confidence::UNSTATED)),
        INVALID,
        "no evidence",
    );
    assert_eq!(window.add("co.uk", inside)?, Err(Refusal::PublicSuffix));
    assert_eq!(window.add("b.com", inside)?, Ok(()));
    assert_eq!(ingest.commit()?.packs[0].records, 1);
    Ok(())
}

#[test]
fn a_window_waits_for_the_one_before_it() -> Result<()> {
    let store = MemoryStore::default();
    let window = |start| ingest_window(&store, "oi-cs", at(1, start), "a.com");
    window(0)?;
    assert_fails(window(1200), RootFault::LiveSet, "no pack covers");
    window(600)?;
    assert_eq!(window(1200)?.root_seq, 3);
    Ok(())
}

#[test]
fn an_ingest_writes_nothing_before_it_has_something_to_commit() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    assert_fails(builder("dpk-bridge").start(&store), INVALID, "reserved");
    assert_fails(builder("local").start(&store)?.commit(), INVALID, "no day");
    drop(prepare(builder("local"), &store, 1, &["a.com"])?);
    assert!(!store.path().exists());
    Ok(())
}

#[test]
fn publishers_keep_their_bits_and_others_count_from_22() -> Result<()> {
    let store = MemoryStore::default();
    for (id, expected, datasets) in
        [("zed", 22, 2), ("whoisds", 9, 1), ("local", 23, 2), ("thc-ct", 0, 2)]
    {
        let outcome = ingest(&store, id, 1, &["a.com"])?;
        assert!(outcome.registered);
        assert_eq!(outcome.packs.len(), datasets);
        assert_eq!(bit(&store, id)?, expected);
    }
    assert!(!ingest(&store, "zed", 2, &["a.com"])?.registered);

    let corpus = open(&store)?;
    let own = corpus.snapshot().registry().get("zed").unwrap();
    assert_eq!(own.precision(), Precision::Day);
    assert_eq!(own.kind(), Some(Kind::List));
    assert_eq!(own.bases(), &[][..]);
    assert_eq!(own.datasets(), [Dataset::Names, Dataset::Domains]);
    Ok(())
}

#[test]
fn a_source_is_refused_when_the_bits_run_out() -> Result<()> {
    let store = MemoryStore::default();
    let latecomer = prepare(builder("latecomer"), &store, 1, &["a.com"])?;
    for number in 22..=62 {
        ingest(&store, &format!("s{number}"), 1, &["a.com"])?;
    }
    assert_fails(builder("one-more").start(&store), ErrorKind::Limit, "all taken");
    assert_fails(latecomer.commit(), ErrorKind::Limit, "all taken");

    ingest(&store, "thc-ct", 5, &["a.com"])?;
    let host = open(&store)?.name(&name("a.com"))?.data.unwrap().host;
    assert_eq!(bit(&store, "s62")?, 62);
    assert_eq!(host.seen.sources.len(), 42);
    Ok(())
}

#[test]
fn ingests_that_start_with_one_bit_end_with_their_own() -> Result<()> {
    let store = MemoryStore::default();
    let racers = [("one", "www.a.com"), ("two", "www.b.com"), ("two", "www.c.com")];
    let started = racers.map(|(id, host)| prepare(builder(id), &store, 1, &[host, "www.all.com"]));
    for ingest in started {
        ingest?.commit()?;
    }
    assert_eq!(bit(&store, "one")?, 22);
    assert_eq!(bit(&store, "two")?, 23);

    let corpus = open(&store)?;
    for (id, host) in racers {
        assert_eq!(corpus.name(&name(host))?.meta.sources_used, [id.parse()?]);
        assert_eq!(corpus.domain(&name(host))?.meta.sources_used, [id.parse()?]);
    }
    assert_eq!(corpus.name(&name("www.all.com"))?.meta.sources_used.len(), 2);
    assert!(!ingest(&store, "two", 1, &["www.b.com", "www.all.com"])?.changed);
    audit(&store)
}
