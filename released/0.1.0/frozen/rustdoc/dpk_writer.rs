/// The example of `Compaction` in dpk-writer/src/compaction/mod.rs.
#[test]
fn compaction() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::reader::blocking::Corpus;
    use dpk_writer::{Compaction, Ingest, MemoryStore};

    let store = MemoryStore::default();
    let now: dpk::Timestamp = "2026-10-28T12:00:00Z".parse()?;
    let mut ingest = Ingest::builder("my-scanner".parse()?).now(now).start(&store)?;
    ingest.day("2026-10-27".parse()?)?.add("www.example.com")?.unwrap();
    ingest.day("2026-10-26".parse()?)?.add("example.com")?.unwrap();
    ingest.commit()?;

    Compaction::new().now(now).run(&store)?;

    let new: Vec<_> = Corpus::open(&store)?.new_domains().rows()?.collect::<Result<_, _>>()?;
    assert_eq!((new.len(), new[0].first_seen.to_string()), (1, "2026-10-26".into()));
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `Split` in dpk-writer/src/compaction/split.rs.
#[test]
fn compaction_split() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::{Compaction, MemoryStore};

    use dpk_writer::{FolderStore, Mirror, reader::blocking::Corpus};
    let (store, folder) = (MemoryStore::default(), "tests/fixtures/corpus");
    Mirror::new().copy(Corpus::open(FolderStore::new(folder))?.as_async(), &store)?;
    let now: dpk::Timestamp = "2026-10-28T06:00:00Z".parse()?;
    let (compaction, scratch) = (Compaction::new().now(now), MemoryStore::default());
    let split = compaction.split(&store, 512 << 20)?;
    for range in 0..split.ranges() {
        compaction.run_range(&store, &split, range, &scratch)?; // Each on its own machine.
    }
    assert!(compaction.assemble(&store, &split, &scratch)?.changed);
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `WindowBatch` in dpk-writer/src/ingest/batch.rs.
#[test]
fn ingest_batch_window_batch() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::dpk::Span;
    use dpk_writer::{Ingest, MemoryStore, Observation};

    let [start, seen, end] = ["08:00:00", "08:04:31", "08:10:00"]
        .map(|clock| format!("2026-10-26T{clock}Z").parse().unwrap());

    let mut ingest = Ingest::builder("oi-cs".parse()?).now(end).start(MemoryStore::default())?;
    let mut window = ingest.window(Span::new(start, end).unwrap())?;
    assert_eq!(window.add("www.example.com", Observation::at(seen))?, Ok(()));
    assert_eq!(ingest.commit()?.packs.len(), 2);
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `Ingest` in dpk-writer/src/ingest/mod.rs.
#[test]
fn ingest() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::reader::blocking::Corpus;
    use dpk_writer::{Ingest, MemoryStore};

    let store = MemoryStore::default();
    let now: dpk::Timestamp = "2026-10-27T12:00:00Z".parse()?;
    let mut ingest = Ingest::builder("my-scanner".parse()?).now(now).start(&store)?;

    let mut day = ingest.day("2026-10-26".parse()?)?;
    for name in ["WWW.example.com", "*.api.example.com", "co.uk"] {
        if let Err(refusal) = day.add(name)? {
            eprintln!("left out {name}: {}", refusal.explanation());
        }
    }
    ingest.commit()?;

    let corpus = Corpus::open(&store)?;
    assert_eq!(corpus.subdomains(&"example.com".parse()?).rows()?.count(), 2);
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `bundled_suffix_list` in dpk-writer/src/lib.rs.
#[test]
fn bundled_suffix_list() -> Result<(), impl std::fmt::Debug> {
    let list = dpk_writer::bundled_suffix_list();
    assert_eq!(list.domain(&"www.example.co.uk".parse()?).unwrap(), "example.co.uk");
    Ok::<(), dpk_writer::Error>(())
}

/// The example of the page of dpk-writer/src/live/mod.rs.
#[test]
fn live() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::dpk::{Day, source::SourceId, store::WritableStore};
    use dpk_writer::live::{Adapter, Fetch, Run};
    use dpk_writer::{MemoryStore, Result};

    struct Scanner;

    impl Adapter for Scanner {
        /// The last day that was read.
        type Cursor = Option<Day>;

        fn source(&self) -> Result<SourceId> {
            "my-scanner".parse()
        }

        fn fetch(&self, last: Option<Day>, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
            let today = run.now().day();
            if last < Some(today) {
                run.day(today, "https://scanner.example/", |batch| batch.add("www.example.com").map(drop))?;
                run.advance(&today)?;
            }
            Ok(())
        }
    }

    let now: dpk::Timestamp = "2026-10-27T12:00:00Z".parse()?;
    let (store, fetch) = (MemoryStore::default(), Fetch::new().now(now));
    assert!(fetch.advance(&store, &[fetch.propose(&Scanner, &store)?])?.changed);
    assert!(!fetch.advance(&store, &[fetch.propose(&Scanner, &store)?])?.changed);
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `Mirror` in dpk-writer/src/mirror/mod.rs.
#[test]
fn mirror() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::reader::blocking::Corpus;
    use dpk_writer::{FolderStore, MemoryStore, Mirror};

    let folder = "tests/fixtures/corpus";
    let (corpus, copy) = (Corpus::open(FolderStore::new(folder))?, MemoryStore::default());
    assert_eq!(Mirror::new().copy(corpus.as_async(), &copy)?.packs_copied, 4);
    assert_eq!(Mirror::new().copy(corpus.as_async(), &copy)?.packs_copied, 0);
    assert_eq!(Corpus::open(copy)?.digest(), corpus.digest());
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `NextRoot` in dpk-writer/src/next_root/mod.rs.
#[test]
fn next_root() -> Result<(), impl std::fmt::Debug> {
    use dpk::source::Registry;
    use dpk_writer::NextRoot;

    let now = "2026-10-26T05:13:00Z".parse()?;
    let live = NextRoot::first(dpk::Sha256::of(b"a list")).build(now)?.unwrap();

    let next = NextRoot::after(&live, live.manifest().digest());
    let created = next.earliest_created(now);
    assert!(next.build(created)?.is_none());

    let mut registry = Registry::default();
    registry.register(&"thc-ct".parse()?)?;
    let second = next.registry(registry).build(created)?.unwrap();
    assert_eq!(second.root().seq(), 2);
    assert_eq!(second.root().created().to_string(), "2026-10-26T05:13:01Z");
    Ok::<(), dpk::Error>(())
}

/// The example of `Rollback` in dpk-writer/src/next_root/rollback.rs.
#[test]
fn next_root_rollback() -> Result<(), impl std::fmt::Debug> {
    use dpk::Sha256;
    use dpk_writer::NextRoot;

    let [then, now] = ["2026-10-26T05:13:00Z".parse()?, "2026-10-27T08:00:00Z".parse()?];
    let first = NextRoot::first(Sha256::of(b"a list")).build(then)?.unwrap();
    let digest = first.manifest().digest();
    let gaps = [("my-scanner".parse()?, ["2026-10-25".parse()?].into())];
    let live = NextRoot::after(&first, digest).gaps(gaps.into()).build(now)?.unwrap();

    let rollback = NextRoot::rollback(&live, live.manifest().digest()).step_back(first, digest)?;
    let third = rollback.build(now.saturating_add(1))?.unwrap();
    assert_eq!((third.root().seq(), third.root().gaps().len()), (3, 0));
    Ok::<(), dpk::Error>(())
}

/// The example of `merge` in dpk-writer/src/pack/merge.rs.
#[test]
fn pack_merge() {
    use dpk_writer::dpk::Dataset;
    use dpk_writer::reader::{Options, pack::Pack};
    use dpk_writer::{PackOptions, PackWriter};

    pollster::block_on(async {
    let writer = || PackWriter::new(PackOptions::new(Dataset::Names), Vec::new());
    let (monday, tuesday) = (writer().finish()?, writer().finish()?);
    let monday = Pack::open(monday.to_source(), Options::new()).await?;
    let tuesday = Pack::open(tuesday.to_source(), Options::new()).await?;
    let both = dpk_writer::merge([monday, tuesday], writer()).await?;
    assert_eq!(both.head().records(), 0);
    Ok::<(), dpk_writer::Error>(()) }).unwrap();
}

/// The example of `PackWriter` in dpk-writer/src/pack/mod.rs.
#[test]
fn pack_pack_writer() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::dpk::record::{KeyFlags, Record, Sighting, SourceBit};
    use dpk_writer::dpk::{Dataset, Tick};
    use dpk_writer::{PackOptions, PackWriter};

    let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(298).unwrap());
    let mut writer = PackWriter::new(PackOptions::new(Dataset::Names), Vec::new());
    for key in ["com.example", "com.example.www"] {
        writer.push(Record::name(key, KeyFlags::EXACT, [seen])?.row())?;
    }
    let pack = writer.finish()?;
    assert_eq!(pack.head().records(), 2);
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `PackOptions` in dpk-writer/src/pack/options.rs.
#[test]
fn pack_options() {
    use dpk_writer::dpk::Dataset;
    use dpk_writer::{Compression, PackOptions};

    let for_the_archive = PackOptions::new(Dataset::Names).compression(Compression::Strongest);
}

/// The example of `PairIngest` in dpk-writer/src/pairs/mod.rs.
#[test]
fn pairs_pair_ingest() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::reader::blocking::Corpus;
    use dpk_writer::{MemoryStore, PairIngest};

    let store = MemoryStore::default();
    let now: dpk::Timestamp = "2026-10-27T12:00:00Z".parse()?;
    let mut ingest = PairIngest::builder("my-resolver".parse()?, "2026-10".parse()?).now(now).start(&store)?;
    ingest.add_address("www.example.com", [192, 0, 2, 1].into())?.unwrap();
    ingest.add_alias("shop.example.com", "www.example.com")?.unwrap();
    ingest.commit()?;

    let corpus = Corpus::open(&store)?;
    assert_eq!(corpus.ip("192.0.2.0/24".parse()?).rows()?.count(), 1);
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `Plan` in dpk-writer/src/plan/mod.rs.
#[test]
fn plan() {
    use dpk_writer::plan::{Plan, Policy};
    use dpk_writer::reader::Corpus;

    #[cfg(feature = "fs")]
    pollster::block_on(async {
    let store = dpk_writer::FolderStore::new("tests/fixtures/corpus");
    let corpus = Corpus::open(&store).await?;
    let policy = Policy::at("2026-10-28T06:00:00Z".parse()?);

    let plan = Plan::new(&store, corpus.snapshot(), &policy).await?;
    assert_eq!(plan.steps()[0].unit.to_string(), "domains-d-20261026");
    Ok::<(), dpk_writer::Error>(()) }).unwrap();
}

/// The example of `roll_back` in dpk-writer/src/roll_back.rs.
#[test]
fn roll_back() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::{Ingest, MemoryStore, roll_back};

    let (store, now) = (MemoryStore::default(), "2026-10-27T12:00:00Z".parse::<dpk::Timestamp>()?);
    let ingest = |name: &str| {
        let mut ingest = Ingest::builder("my-scanner".parse()?).now(now).start(&store)?;
        ingest.day(now.day())?.add(name)?.expect("it is a name");
        ingest.commit()
    };
    let good = ingest("www.example.com")?.root;
    ingest("mistake.example.com")?;

    let outcome = roll_back(&store, good, now)?;
    assert_eq!((outcome.root_seq, outcome.target_seq, outcome.withdrawn), (3, 1, 1));
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `Sorter` in dpk-writer/src/sort/mod.rs.
#[test]
fn sort_sorter() -> Result<(), impl std::fmt::Debug> {
    use dpk_writer::dpk::record::{KeyFlags, Record, Sighting, SourceBit};
    use dpk_writer::dpk::{Dataset, Tick};
    use dpk_writer::{PackOptions, PackWriter, Sorter, Workspace};

    let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(298).unwrap());
    let workspace = Workspace::new();
    let mut sorter = Sorter::new(Dataset::Names, &workspace);
    for key in ["org.example", "com.example", "org.example"] {
        sorter.push(Record::name(key, KeyFlags::EXACT, [seen])?.row())?;
    }

    let mut writer = PackWriter::new(PackOptions::new(Dataset::Names), workspace.spool());
    sorter.try_for_each(|row| writer.push(row))?;
    assert_eq!(writer.finish()?.head().records(), 2);
    Ok::<(), dpk_writer::Error>(())
}

/// The example of `Workspace` in dpk-writer/src/workspace.rs.
#[test]
fn workspace() {
    let workspace = dpk_writer::Workspace::new().memory(512 << 20).temp_dir("/var/tmp");
}
