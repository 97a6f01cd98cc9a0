//! Proposals, the pipeline's state, the volume band and the coverage table, with a scripted
//! adapter.

use dpk::manifest::{Kind, Manifest};
use dpk::source::{DayVolume, Registry, SourceId, Volume};
use dpk::store::{Package, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Dataset, Day, Result, Span, Tag, Timestamp};
use dpk_fixtures::corpus::{audit, builder, day, new_folder_store};
use dpk_writer::live::{Adapter, Coverage, Fetch, Proposal, Run, State};
use dpk_writer::reader::blocking::{Corpus, wait};
use dpk_writer::reader::fetch;
use dpk_writer::{Compaction, MemoryStore, Mirror, Observation, roll_back};
use serde_json::{Value, json};

/// An adapter that gives a number of domains for one day. Its cursor counts its runs.
struct Scripted {
    source: &'static str,
    day: i64,
    domains: u32,
}

fn scripted(source: &'static str, day: i64, domains: u32) -> Scripted {
    Scripted { source, day, domains }
}

impl Adapter for Scripted {
    type Cursor = u32;

    fn source(&self) -> Result<SourceId> {
        self.source.parse()
    }

    fn fetch(&self, runs: u32, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let mut names = (0..self.domains).map(|number| format!("d{}-{number}.com", self.day));
        if self.source == "oi-cs" {
            let noon = day(self.day).start().saturating_add(12 * 3600);
            run.window(noon, "kafka://broker.example", |batch, _| {
                let mut seen = (0..).map(|n| Observation::at(noon.saturating_add(100 * n)));
                names.try_for_each(|name| batch.add(name, seen.next().unwrap()).map(drop))?;
                Ok(Some(noon.saturating_add(3600)))
            })?;
        } else {
            run.day(day(self.day), "https://lists.example/", |batch| {
                names.try_for_each(|name| batch.add(name).map(drop))
            })?;
        }
        run.advance(&(runs + 1))
    }
}

fn now() -> Timestamp {
    day(20).start()
}

fn fetch() -> Fetch {
    Fetch::new().now(now())
}

fn seeded() -> Result<MemoryStore> {
    let store = MemoryStore::default();
    let mut ingest = builder("seed").now(now()).start(&store)?;
    ingest.day(day(0))?.add("seed.org")?.unwrap();
    ingest.commit().map(|_| store)
}

fn run(store: &(impl WritableStore + Sync), adapter: &impl Adapter) -> Result<Vec<String>> {
    let reports = fetch().advance(store, &[fetch().propose(adapter, store)?])?.reports;
    assert!(reports.iter().all(|report| report.failures.is_empty()), "{reports:?}");
    Ok(reports.into_iter().flat_map(|report| report.warnings).collect())
}

fn new_on(store: &(impl WritableStore + Sync), number: i64) -> Result<usize> {
    Compaction::new().now(now()).dumps(false).run(store)?;
    Ok(Corpus::open(store)?
        .new_domains()
        .since(day(number).start())
        .until(day(number + 1).start())
        .rows()?
        .count())
}

#[test]
fn the_band_follows_its_worked_cases() -> Result<()> {
    let band = Registry::default().register(&"thc-ct".parse()?)?.band().unwrap();
    let assess = |quarantined: &[u64], count| {
        let counts =
            [(100, false); 7].into_iter().chain(quarantined.iter().map(|&count| (count, true)));
        let history = (0..).zip(counts).map(|(n, (count, quarantined))| DayVolume {
            count,
            day: day(2 * n),
            quarantined,
        });
        let mut history = Vec::from_iter(history);
        history.reverse();
        band.assess(day(30), count, &history)
    };
    assert_eq!(
        [39, 40, 400, 401].map(|count| assess(&[], count).quarantines()),
        [true, false, false, true]
    );
    let step = assess(&[30, 20], 10);
    assert!(!step.quarantines());
    assert_eq!(step.bounds, Some(40.0..=400.0));
    assert_eq!(step.reset, Some(8.0..=80.0));
    for earlier in [&[30, 500][..], &[30, 100], &[30]] {
        assert!(assess(earlier, 20).quarantines());
        assert!(assess(earlier, 20).volume == Some(Volume::Below));
    }
    assert!(!band.assess(Day::EPOCH, 0, &[]).quarantines());
    Ok(())
}

#[test]
fn a_quarantined_day_is_served_but_new_only_once_it_is_released() -> Result<()> {
    let store = seeded()?;
    let id = "whoisds".parse::<SourceId>()?;
    run(&store, &scripted("whoisds", 1, 10))?;
    assert_eq!(
        run(&store, &scripted("whoisds", 2, 4))?,
        [format!("{} is quarantined: count 4, where 5 to 20 was expected", day(2))]
    );
    assert_eq!(new_on(&store, 2)?, 0);
    assert!(Corpus::open(&store)?.domain(&"d2-0.com".parse()?)?.data.is_some());
    let quarantined_days = |store| {
        let state = State::read(store)?;
        Result::<_>::Ok(state.history(&id).iter().filter(|volume| volume.quarantined).count())
    };
    assert_eq!(quarantined_days(&store)?, 1);

    assert_eq!(
        fetch().release(&store, id.clone(), day(1)).unwrap_err().kind(),
        dpk::ErrorKind::NotFound
    );
    assert!(fetch().release(&store, id.clone(), day(2))?.changed);
    assert_eq!(new_on(&store, 2)?, 4);
    assert_eq!(quarantined_days(&store)?, 0);

    // The whole file lifts the quarantine of a part, and a part does not bring it back.
    for (count, new) in [(1, 0), (10, 10), (1, 10)] {
        run(&store, &scripted("whoisds", 3, count))?;
        assert_eq!(new_on(&store, 3)?, new);
    }
    for (number, verdict) in [(4, "quarantined"), (5, "quarantined"), (6, "a new normal")] {
        assert!(run(&store, &scripted("whoisds", number, 50))?[0].contains(verdict));
    }
    assert_eq!(run(&store, &scripted("whoisds", 7, 50))?, [""; 0]);

    // A mended file does not let the junk in that it replaces.
    for (count, new) in [(900, 0), (50, 50)] {
        run(&store, &scripted("whoisds", 8, count))?;
        assert_eq!(new_on(&store, 8)?, new);
    }
    Ok(())
}

#[test]
fn a_feed_lists_a_day_as_a_gap_for_as_long_as_it_is_quarantined() -> Result<()> {
    let store = seeded()?;
    let id = "whoisds".parse::<SourceId>()?;
    let gaps = || {
        Compaction::new().now(now()).dumps(false).run(&store)?;
        let corpus = Corpus::open(&store)?;
        let of_ledger = corpus.all_domains().since(day(0).start()).rows()?.meta().window.unwrap();
        assert!(!of_ledger.gaps.get(&id).is_some_and(|days| days.contains(&day(2))));
        let of_feed = corpus.new_domains().until(day(3).start()).rows()?.meta().window.unwrap();
        Result::<_>::Ok(of_feed.gaps.get(&id).cloned().unwrap_or_default())
    };
    run(&store, &scripted("whoisds", 1, 10))?;
    run(&store, &scripted("whoisds", 2, 4))?;
    assert_eq!(gaps()?, [day(2)]);
    let quarantined = Corpus::open(&store)?.digest();

    fetch().release(&store, id.clone(), day(2))?;
    assert_eq!(gaps()?, []);
    roll_back(&store, quarantined, now())?;
    assert_eq!(gaps()?, [day(2)]);

    Compaction::new().now(now()).retract(id.clone(), day(2)).run(&store)?;
    let status = Corpus::open(&store)?.status().sources.into_iter().find(|it| it.id == id).unwrap();
    assert_eq!((status.retracted, status.quarantined), (vec![day(2)], vec![]));
    Ok(())
}

#[test]
fn a_stream_that_stops_inside_a_merged_week_lacks_the_rest_until_it_goes_on() -> Result<()> {
    let store = seeded()?;
    let gaps = || {
        let gaps = Corpus::open(&store)?.snapshot().root().gaps().get("oi-cs").cloned();
        Result::<_>::Ok(Vec::from_iter(gaps.unwrap_or_default()))
    };
    run(&store, &scripted("oi-cs", 4, 3))?;
    run(&store, &scripted("seed", 11, 3))?;
    Compaction::new().now(now()).dumps(false).run(&store)?;
    assert_eq!(gaps()?, Vec::from_iter((5..=10).map(day)));

    // Each window is of one hour, so its day still has holes.
    run(&store, &scripted("oi-cs", 5, 3))?;
    run(&store, &scripted("oi-cs", 6, 3))?;
    assert_eq!(gaps()?.last(), Some(&day(6)));
    Ok(())
}

#[test]
fn a_fetch_adds_to_a_week_that_cannot_be_unfolded_and_only_once() -> Result<()> {
    let (_folder, collected) = new_folder_store()?;
    let mut ingest = builder("seed").now(now()).start(&collected)?;
    ingest.day(day(0))?.add("seed.org")?.unwrap();
    ingest.commit()?;
    for (number, domains) in [(4, 10), (5, 1), (7, 10), (11, 10)] {
        run(&collected, &scripted("whoisds", number, domains))?;
    }
    assert_eq!(new_on(&collected, 5)?, 0);
    let thin = MemoryStore::default();
    Mirror::new().copy(Corpus::open(&collected)?.as_async(), &thin)?;
    super::garbage::collect_all(&collected)?;

    add_late_days(&thin)?;
    add_late_days(&collected)?;
    assert!(fetch().release(&collected, "whoisds".parse()?, day(5))?.changed);
    assert_eq!(new_on(&collected, 5)?, 1);
    let again = fetch().release(&collected, "whoisds".parse()?, day(5));
    assert_eq!(again.unwrap_err().kind(), dpk::ErrorKind::NotFound);
    audit(&collected)
}

/// Fetches a longer list for day 4, and the missing day 6.
fn add_late_days(store: &(impl WritableStore + Sync)) -> Result<()> {
    for (number, domains) in [(4, 12), (6, 10)] {
        assert_eq!(run(store, &scripted("whoisds", number, domains))?, [""; 0]);
        assert!(!fetch().advance(store, &[])?.changed);
        assert!(!Compaction::new().now(now()).dumps(false).run(store)?.changed);
        assert_eq!(new_on(store, number)?, domains as usize);
    }
    Ok(())
}

#[test]
fn lanes_move_nothing_and_may_each_bring_a_new_source() -> Result<()> {
    let store = seeded()?;
    let before = Corpus::open(&store)?.digest();
    let proposals = [
        fetch().propose(&scripted("one", 1, 1), &store)?,
        fetch().propose(&scripted("two", 1, 2), &store)?,
    ];
    assert!(Corpus::open(&store)?.digest() == before);
    assert!(State::read(&store)?.cursor("one").is_null());

    let proposals: [Proposal; 2] = serde_json::from_value(json!(proposals)).unwrap();
    fetch().advance(&store, &proposals)?;
    let names =
        Corpus::open(&store)?.names_under(&"com".parse()?).rows()?.collect::<Result<Vec<_>>>()?;
    let sources =
        |host| Vec::from_iter(json!(host)["sources"].as_object().unwrap().keys().cloned());
    assert_eq!(Vec::from_iter(names.iter().map(sources)), [&["one", "two"][..], &["two"]]);
    Ok(())
}

#[test]
fn a_proposal_that_is_given_again_changes_nothing() -> Result<()> {
    let store = seeded()?;
    let seed = Corpus::open(&store)?.digest();
    let old = [fetch().propose(&scripted("whoisds", 1, 3), &store)?];
    fetch().advance(&store, &old)?;
    assert!(!fetch().advance(&store, &old)?.changed);
    new_on(&store, 1)?;
    assert!(!fetch().advance(&store, &old)?.changed);

    roll_back(&store, seed, now())?;
    let again = fetch().advance(&store, &old)?;
    assert!(!again.changed);
    assert!(again.reports[0].failures[0].contains("rolled back"));

    // The rollback has taken the cursor back, so the first day comes again.
    run(&store, &scripted("whoisds", 1, 3))?;
    run(&store, &scripted("whoisds", 2, 3))?;
    let again = fetch().advance(&store, &old)?;
    assert!(!again.changed);
    assert!(again.reports[0].warnings[0].contains("moved its cursor"));
    assert_eq!(State::read(&store)?.cursor("whoisds"), 2);

    // What is owed does not undo a retraction, even where two files were merged.
    run(&store, &scripted("whoisds", 2, 4))?;
    Compaction::new().now(now()).retract("whoisds".parse()?, day(2)).run(&store)?;
    assert!(!fetch().advance(&store, &[])?.changed);
    Ok(())
}

#[test]
fn a_proposal_must_name_stored_segments_of_its_own_source() -> Result<()> {
    let store = seeded()?;
    let sound = json!(fetch().propose(&scripted("whoisds", 1, 3), &store)?);
    for (field, value) in
        [("/segments/0/digest", json!(dpk::Digest::of(b""))), ("/report/source", json!("isc-new"))]
    {
        let mut forged = sound.clone();
        *forged.pointer_mut(field).unwrap() = value;
        let outcome = fetch().advance(&store, &[serde_json::from_value(forged).unwrap()])?;
        assert!(!outcome.changed);
        assert!(outcome.reports[0].failures.len() == 1);
        assert!(State::read(&store)?.cursor("whoisds").is_null());
    }
    Ok(())
}

/// An adapter whose cursor is a text of this many bytes.
struct LongCursor(usize);

impl Adapter for LongCursor {
    type Cursor = String;

    fn source(&self) -> Result<SourceId> {
        "whoisds".parse()
    }

    fn fetch(&self, _: String, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        run.advance(&"a".repeat(self.0))
    }
}

#[test]
fn a_cursor_past_its_limit_fails_the_source_and_is_not_kept() -> Result<()> {
    let store = seeded()?;
    run(&store, &LongCursor(4094))?;
    let outcome = fetch().advance(&store, &[fetch().propose(&LongCursor(4095), &store)?])?;
    assert!(outcome.reports[0].failures[0].contains("4097 bytes, over 4 KiB"), "{outcome:?}");
    assert_eq!(State::read(&store)?.cursor("whoisds").as_str().map(str::len), Some(4094));
    Ok(())
}

fn put_state(store: &MemoryStore, state: &Value) -> Result<()> {
    let file = Bytes::from(format!("{state}\n"));
    let time = day(19).start();
    let manifest =
        Manifest::builder(Kind::State, time).layer("state.json", Blob::of(&file)).build()?;
    wait(async {
        let writer = store.writer().await?;
        for blob in [file, Bytes::from_static(b"{}")] {
            writer.put_blob(Package::State, Blob::of(&blob), std::sync::Arc::new(blob)).await?;
        }
        writer.put_manifest(Package::State, &Tag::state(time), manifest.to_bytes()).await?;
        writer.move_tag(Package::State, &Tag::latest(), None, manifest.digest()).await
    })
}

#[test]
fn another_writers_state_is_taken_over_on_a_mirror_and_handed_back_in_its_shape() -> Result<()> {
    let store = seeded()?;
    let copy = MemoryStore::default();
    let time = day(19).start();
    let mut owed = json!(fetch().propose(&scripted("oi-cs", 1, 3), &store)?)["segments"].take();
    let hour = json!({"dataset": "feed", "digest": dpk::Digest::of(b""), "end": time, "ref": "feed:feed-h-2026012000", "since": time, "start": time, "tier": "h"});
    owed.as_array_mut().unwrap().push(hour);
    let cursors = json!({"whoisds": 7, "other": {"z": [1]}});
    let moved = json!({"whoisds": {"at": time, "run": "4"}, "other": {"at": time, "run": "local"}});
    let history = json!({"whoisds": [{"count": 100, "day": day(1), "quarantined": false}]});
    put_state(
        &store,
        &json!({"cursors": cursors, "format": "domains.state.v1", "history": history, "moved": moved, "owed": owed, "updated": time}),
    )?;

    Mirror::new().state(true).copy(Corpus::open(&store)?.as_async(), &copy)?;
    let fetch = fetch().run_id(5);
    let reports =
        fetch.advance(&copy, &[fetch.propose(&scripted("whoisds", 2, 3), &copy)?])?.reports;
    assert_eq!(
        Vec::from_iter(reports.iter().map(|report| (report.segments, report.warnings.len()))),
        [(2, 0), (1, 1)]
    );

    fetch.advance(&copy, &[])?;
    let manifest = wait(fetch::manifest(&copy, Package::State, Tag::latest().into()))?.unwrap();
    let written =
        wait(fetch::layer(&copy, Package::State, &manifest, "state.json", 1 << 20))?.unwrap();
    let expected = json!({
        "cursors": {"other": {"z": [1]}, "whoisds": 8}, "format": "domains.state.v1", "owed": [], "updated": now().saturating_add(1),
        "history": {"whoisds": [history["whoisds"][0], {"count": 3, "day": day(2), "quarantined": true}]},
        "moved": {"other": moved["other"], "whoisds": {"at": now(), "run": "5"}},
    });
    assert_eq!(written, format!("{expected}\n"));
    assert!(
        wait(fetch::manifest(&copy, Package::State, Tag::first_state(now().day()).into()))?
            .is_some()
    );
    Ok(())
}

#[test]
fn what_cannot_be_made_live_stays_owed_for_a_week_and_holds_up_nobody() -> Result<()> {
    let store = seeded()?;
    let time = day(19).start();
    let lost = json!({"dataset": "domains", "digest": dpk::Digest::of(b""), "end": time, "ref": "obs:isc-new.lost", "since": time, "start": time, "tier": "seg"});
    put_state(
        &store,
        &json!({"cursors": {}, "format": "domains.state.v1", "history": {}, "moved": {}, "owed": [lost], "updated": time}),
    )?;
    let outcome =
        fetch().advance(&store, &[fetch().propose(&scripted("whoisds", 1, 3), &store)?])?;
    assert!(outcome.changed);
    assert!(outcome.reports[0].failures[0].contains("stays owed"));
    let later = Fetch::new().now(day(27).start());
    assert!(later.advance(&store, &[])?.reports[0].failures[0].contains("given up"));
    assert_eq!(later.advance(&store, &[])?.reports, []);
    Ok(())
}

#[test]
fn the_coverage_table_counts_each_ordered_pair_and_follows_corrections() -> Result<()> {
    let store = seeded()?;
    let rows = || {
        run(&store, &Coverage::default())?;
        let table: Value =
            serde_json::from_slice(Corpus::open(&store)?.snapshot().coverage()).unwrap();
        let fields = ["a", "b", "level", "window", "a_count", "b_count", "both", "share_a_in_b"];
        let row =
            |row: &Value| fields.map(|field| row[field].to_string().replace('"', "")).join(" ");
        Result::<_>::Ok(Vec::from_iter(table["pairs"].as_array().unwrap().iter().map(row)))
    };
    for adapter in [scripted("oi-cs", 1, 6), scripted("whoisds", 1, 2)] {
        run(&store, &adapter)?;
    }
    assert_eq!(rows()?, [""; 0]);
    new_on(&store, 1)?;
    assert_eq!(
        rows()?,
        [
            "oi-cs whoisds domains P1D 6 2 2 0.3333",
            "oi-cs whoisds domains PT5M 3 2 2 0.6666",
            "whoisds oi-cs domains P1D 2 6 2 1.0"
        ]
    );

    run(&store, &scripted("own", 1, 3))?;
    assert!(rows()?.contains(&"own oi-cs names P1D 3 6 3 1.0".into()));
    let manifest =
        wait(fetch::manifest(&store, Package::Dumps, Tag::coverage(day(1)).into()))?.unwrap();
    assert_eq!(manifest.layers()[0].blob(), Blob::of(Corpus::open(&store)?.snapshot().coverage()));
    Ok(())
}

#[test]
fn a_raw_lanes_tag_says_its_window() -> Result<()> {
    let source = "oi-nrd".parse()?;
    let window = Span::new(now(), now().saturating_add(61)).unwrap();
    assert_eq!(Tag::raw_lane(&source, window).as_raw_lane(), Some((source.clone(), window)));
    assert_eq!(Tag::window_segment(&source, window, Dataset::Names).as_raw_lane(), None);
    let without_seconds: Tag = "raw-oi-cs.20270210t1000z.20270210t101200z".parse()?;
    assert_eq!(without_seconds.as_raw_lane(), None);
    Ok(())
}
