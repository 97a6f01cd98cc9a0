//! Ingests of what the store has, wholly or in part, and their raw files.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use dpk::store::{Package, Store};
use dpk::{Dataset, Result};
use dpk_fixtures::corpus::{
    add_file, at, audit, builder, files, first_pack, hosts, ingest, ingest_window, names_under,
    new_folder_store, now, open, prepare,
};
use dpk_reader::blocking::wait;
use dpk_writer::{Change, Compression, Ingested, MemoryStore, Progress, Stage, Workspace};

fn changes(outcome: &Ingested) -> Vec<(u64, Change)> {
    outcome.packs.iter().map(|segment| (segment.records, segment.change)).collect()
}

#[test]
fn the_same_ingest_again_changes_no_byte() -> Result<()> {
    type Files<'a> = &'a [(i64, &'a [&'a str])];
    let ingests: [Files<'_>; 4] = [
        &[(1, &["a.example.com"])],
        &[(3, &["b.example.com"]), (5, &["c.example.com"]), (3, &["example.org"])],
        &[(1, &["*.a.example.com", "d.example.com"])],
        &[(7, &[])],
    ];
    for source in ["local", "thc-ct", "whoisds"] {
        let (_scratch, store) = new_folder_store()?;
        let run = |files: Files<'_>, builder: dpk_writer::IngestBuilder| {
            let mut ingest = builder.start(&store)?;
            files.iter().try_for_each(|(day, names)| add_file(&mut ingest, *day, names))?;
            ingest.commit()
        };
        for (done, each) in ingests.iter().enumerate() {
            let first = run(each, builder(source))?;
            let before = files(store.path());
            assert!(first.changed);
            for earlier in &ingests[..=done] {
                let later = builder(source).now(now().saturating_add(999));
                let again = run(earlier, later.compression(Compression::Strongest))?;
                assert!(!again.changed);
                assert!(!again.registered);
                assert_eq!(again.root, first.root);
                assert!(again.packs.iter().all(|segment| segment.change == Change::Unchanged));
                assert!(files(store.path()) == before, "{source}: {earlier:?}");
            }
        }
        audit(&store)?;
    }
    Ok(())
}

#[test]
fn a_second_file_for_a_day_is_merged_with_the_first() -> Result<()> {
    let store = MemoryStore::default();
    let first = ingest(&store, "local", 1, &["a.example.com", "b.example.com", "A.example.com"])?;
    assert_eq!(changes(&first), [(2, Change::Added), (1, Change::Added)]);
    let second = ingest(&store, "local", 1, &["c.example.com", "b.example.com"])?;
    assert_eq!(changes(&second), [(3, Change::Merged(2)), (1, Change::Unchanged)]);

    let corpus = open(&store)?;
    assert_eq!(names_under(&corpus, "com")?, ["a.example.com", "b.example.com", "c.example.com"]);
    assert_eq!(corpus.snapshot().root().entries(Dataset::Names).len(), 1);
    assert_eq!(second.root_seq, 2);
    assert_eq!(names_under(&corpus.at(first.root)?, "com")?.len(), 2);
    Ok(())
}

#[test]
fn a_window_that_comes_again_is_merged_or_changes_nothing() -> Result<()> {
    let store = MemoryStore::default();
    for (host, changed) in
        [("a.com", true), ("a.com", false), ("b.com", true), ("c.com", true), ("a.com", false)]
    {
        assert_eq!(ingest_window(&store, "oi-cs", at(1, 0), host)?.changed, changed);
    }
    assert_eq!(names_under(&open(&store)?, "com")?, ["a.com", "b.com", "c.com"]);
    audit(&store)
}

/// The raw files that a segment keeps.
struct RawLayers {
    titles: Vec<String>,
    sorted_contents: Vec<dpk::Bytes>,
}

fn raw_layers(store: &MemoryStore, dataset: Dataset) -> Result<RawLayers> {
    let mut titles = Vec::new();
    let mut contents = Vec::new();
    let (_, manifest) = first_pack(store, dataset)?;
    for layer in manifest.layers() {
        if layer.title().starts_with("raw") {
            titles.push(layer.title().to_owned());
            contents.push(wait(store.read(Package::Obs, layer.blob(), 0..layer.blob().size()))?);
        }
    }
    contents.sort();
    Ok(RawLayers { titles, sorted_contents: contents })
}

#[test]
fn a_publishers_files_are_kept_with_its_first_dataset() -> Result<()> {
    for (source, dataset) in [("thc-ct", Dataset::Names), ("whoisds", Dataset::Domains)] {
        let store = MemoryStore::default();
        for host in ["a.com", "b.com", "a.com", "A.com"] {
            ingest(&store, source, 1, &[host])?;
        }
        let raw = raw_layers(&store, dataset)?;
        assert_eq!(raw.titles, ["raw", "raw.001", "raw.002"]);
        assert_eq!(raw.sorted_contents, ["A.com\n", "a.com\n", "b.com\n"]);
        assert_eq!(
            raw_layers(&store, Dataset::Domains)?.titles.is_empty(),
            dataset == Dataset::Names
        );
    }
    Ok(())
}

#[test]
fn an_own_sources_files_are_kept_only_when_asked() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &["a.com"])?;
    assert_eq!(raw_layers(&store, Dataset::Names)?.titles, [""; 0]);
    assert!(prepare(builder("local").keep_raw(true), &store, 1, &["a.com"])?.commit()?.changed);
    ingest(&store, "local", 1, &["b.com"])?;
    assert_eq!(raw_layers(&store, Dataset::Names)?.sorted_contents, ["a.com\n"]);
    Ok(())
}

#[test]
fn the_root_depends_on_neither_threads_nor_memory() -> Result<()> {
    let hosts = Vec::from_iter(
        (0..9000).map(|n| format!("www.{}.example-{}.com", "x".repeat(60), n * 7919 % 5000)),
    );
    let root = |threads, memory| -> Result<_> {
        let workspace =
            Workspace::new().threads(NonZeroUsize::new(threads).unwrap()).memory(memory);
        let mut ingest = builder("thc-ct").workspace(workspace).start(MemoryStore::default())?;
        for (day, names) in [(1, &hosts[..4500]), (2, &hosts[..9]), (1, &hosts[4500..])] {
            add_file(&mut ingest, day, names)?;
        }
        let outcome = ingest.commit()?;
        assert_eq!(
            Vec::from_iter(outcome.packs.iter().map(|pack| pack.records)),
            [5000, 5000, 9, 9]
        );
        Ok(outcome.root)
    };
    assert_eq!(root(1, 1 << 30)?, root(3, Workspace::MIN_MEMORY)?);
    Ok(())
}

#[test]
fn progress_runs_from_waiting_to_storing() -> Result<()> {
    let steps = Mutex::new(Vec::new());
    let ingest = prepare(builder("whoisds"), MemoryStore::default(), 1, &hosts(3))?;
    let bytes =
        ingest.commit_with_progress(&|step| steps.lock().unwrap().push(step))?.packs[0].bytes;
    let steps = steps.into_inner().unwrap();
    assert_eq!(steps[..2], [Stage::Waiting.into(), Progress::new(Stage::Writing, 0, 3)]);
    assert!(
        steps.ends_with(&[Progress::new(Stage::Verifying, bytes, bytes), Stage::Storing.into()]),
        "{steps:?}"
    );
    Ok(())
}
