//! The bulk files of each day.

use std::collections::BTreeMap;
use std::io::read_to_string;

use dpk::dump::{Dump, DumpKind};
use dpk::store::WritableStore;
use dpk::{ErrorKind, Result};
use dpk_fixtures::corpus::compaction::{daily, seen, stream};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{assert_fails, at, day, hosts, ingest, now, open};
use dpk_reader::DumpFilter;
use dpk_writer::{Compacted, Compaction, MemoryStore, Workspace};
use flate2::read::GzDecoder;

fn compact(store: &(impl WritableStore + Sync)) -> Result<Compacted> {
    Compaction::new().now(now()).new_names(false).run(store)
}

/// Returns the text of each dump by its tag. Each is read as a single gzip member.
fn texts(store: &MemoryStore) -> Result<BTreeMap<String, String>> {
    let corpus = open(store)?;
    let read = |dump: Dump| {
        let mut file = Vec::new();
        corpus.download(&dump, &mut file)?;
        Ok((dump.tag.to_string(), read_to_string(GzDecoder::new(&file[..]))?))
    };
    corpus.dumps(&DumpFilter::all())?.into_iter().map(read).collect()
}

#[test]
fn each_source_has_just_the_forms_that_it_saw() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 4, &["b.com", "a.org", "*.c.com"])?;
    ingest(&store, "other", 4, &["c.com", "a-b.org"])?;
    daily(&store, [11])?;
    compact(&store)?;
    let texts = texts(&store)?;
    assert_eq!(texts["names-20260105"], "*.c.com\na-b.org\na.org\nb.com\nc.com\n");
    assert_eq!(texts["names-by-source-local-20260105"], "*.c.com\na.org\nb.com\n");
    assert_eq!(texts["names-by-source-other-20260105"], "a-b.org\nc.com\n");
    assert!(compact(&store)?.dumps.is_empty());
    Ok(())
}

#[test]
fn a_listing_is_filtered_by_kind_source_and_day() -> Result<()> {
    let store = MemoryStore::default();
    daily(&store, [4, 5])?;
    ingest(&store, "other", 4, &["c.com"])?;
    compact(&store)?;
    let tags = |filter| -> Result<Vec<String>> {
        let dumps = open(&store)?.dumps(&filter)?;
        Ok(Vec::from_iter(dumps.iter().map(|dump| dump.tag.to_string())))
    };
    let names = DumpFilter::all().kind(DumpKind::Names);
    assert_eq!(tags(names.clone())?, ["names-20260106", "names-20260105"]);
    assert_eq!(tags(names.clone().before(day(5)))?, ["names-20260105"]);
    assert_eq!(tags(names.clone().source("other".parse()?))?, ["names-by-source-other-20260105"]);
    assert_fails(tags(names.source("none".parse()?)), ErrorKind::InvalidArgument, "no source none");
    Ok(())
}

#[test]
fn new_domains_go_by_time_and_then_name_with_suspect_ones_flagged() -> Result<()> {
    let store = MemoryStore::default();
    let old = seen("old.com", at(4, 9)).with_certificate_age(1 << 30);
    stream(
        &store,
        "oi-nrd",
        at(4, 0)..at(4, 600),
        &[seen("a.org", at(4, 70)), seen("b.com", at(4, 70)), old],
    )?;
    ingest(&store, "whoisds", 4, &["z.com"])?;
    compact(&store)?;
    assert_eq!(
        Vec::from_iter(texts(&store)?["new-20260105"].replace('\t', "|").lines()),
        [
            "domain|first_seen|first_seen_precision|basis|sources|flags",
            "z.com|2026-01-05|day|nrd-list|whoisds|",
            "old.com|2026-01-05T00:00:09Z|second|nrd-list|oi-nrd|suspect,cert-age",
            "a.org|2026-01-05T00:01:10Z|second|nrd-list|oi-nrd|",
            "b.com|2026-01-05T00:01:10Z|second|nrd-list|oi-nrd|",
        ]
    );
    Ok(())
}

#[test]
fn late_and_retracted_data_change_just_the_dumps_that_they_touch() -> Result<()> {
    let store = MemoryStore::default();
    daily(&store, [4, 5, 11])?;
    compact(&store)?;
    let before = texts(&store)?;

    ingest(&store, "other", 4, &["d5.com"])?;
    assert_eq!(
        Vec::from_iter(compact(&store)?.dumps.iter().map(|dump| dump.tag.as_str())),
        ["names-20260105.2", "names-by-source-other-20260105", "new-20260105.2", "new-20260106.2"]
    );
    assert_eq!(texts(&store)?["new-20260106.2"].lines().count(), 1);

    Compaction::new().now(now()).retract("other".parse()?, day(4)).run(&store)?;
    assert_eq!(texts(&store)?, before);
    Compaction::new().now(now()).retract("local".parse()?, day(11)).run(&store)?;
    assert!(texts(&store)?.keys().all(|tag| !tag.contains("0112")));
    Ok(())
}

#[test]
fn a_failure_at_any_write_is_made_up_for() -> Result<()> {
    let start = || {
        let store = MemoryStore::default();
        ingest(&store, "whoisds", 4, &["a.com"]).map(|_| store)
    };
    let whole = start()?;
    compact(&whole)?;
    for fault in (0..).map(Fault::Refuses) {
        let store = start()?;
        if compact(&Remote::new(&store, fault)).is_ok() {
            return Ok(());
        }
        compact(&store)?;
        assert_eq!(texts(&store)?, texts(&whole)?, "{fault:?}");
    }
    unreachable!("a compaction makes finitely many writes")
}

#[test]
fn a_large_dump_is_one_member_whatever_the_threads_and_memory() -> Result<()> {
    let mut names =
        Vec::from_iter(hosts(30_000).iter().map(|host| format!("{}.{host}", "x".repeat(60))));
    let run = |threads: usize, memory| {
        let store = MemoryStore::default();
        let workspace = Workspace::new().memory(memory);
        ingest(&store, "local", 4, &names)?;
        let compaction = Compaction::new()
            .now(now())
            .new_names(false)
            .workspace(workspace.threads(threads.try_into().unwrap()));
        Ok::<_, dpk::Error>((compaction.run(&store)?.dumps, texts(&store)?))
    };
    let on_one_thread = run(1, 0)?;
    assert!(on_one_thread == run(3, 1 << 30)?);
    let (_, texts) = on_one_thread;
    names.sort_unstable();
    assert!(texts["names-20260105"].lines().eq(&names));
    Ok(())
}
