//! Shorthands for small synthetic corpora.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use dpk::manifest::Manifest;
use dpk::root::Entry;
use dpk::store::{Store, WritableStore};
use dpk::{Dataset, Day, ErrorKind, Name, Result, Span, SuffixList, Timestamp};
use dpk_reader::blocking::{Corpus, wait};
use dpk_reader::{Options, fetch};
use dpk_writer::{FolderStore, Ingest, IngestBuilder, Ingested, Observation, Progress};
use tempfile::TempDir;

/// The day of every ingest, unless a test sets another clock.
pub(crate) const TODAY: i64 = 400;

pub(crate) fn day(number: i64) -> Day {
    Day::from_number(number).unwrap()
}

pub(crate) fn at(day_number: i64, seconds: i64) -> Timestamp {
    day(day_number).start().saturating_add(seconds)
}

pub(crate) fn now() -> Timestamp {
    at(TODAY, 12 * 3600)
}

pub(crate) fn ten_minutes(start: Timestamp) -> Span {
    Span::new(start, start.saturating_add(600)).unwrap()
}

pub(crate) fn name(text: &str) -> Name {
    text.parse().unwrap()
}

/// A list with `co.uk`, the private suffix `pages.org`, and the ICANN rules in `more`.
pub(crate) fn suffix_list(more: &str) -> SuffixList {
    let file = format!(
        "// ===BEGIN ICANN DOMAINS===\nco.uk\n{more}\n// ===END ICANN DOMAINS===\n\
         // ===BEGIN PRIVATE DOMAINS===\npages.org\n// ===END PRIVATE DOMAINS===\n"
    );
    SuffixList::parse(file).unwrap()
}

/// An ingest with a fixed clock and a short suffix list.
pub(crate) fn builder(source: &str) -> IngestBuilder {
    Ingest::builder(source.parse().unwrap()).now(now()).suffix_list(suffix_list(""))
}

/// Adds one file of `names`, one a line. It is attached to its day.
pub(crate) fn add_file<S: WritableStore>(
    ingest: &mut Ingest<S>,
    day_number: i64,
    names: &[impl AsRef<str>],
) -> Result<()> {
    let text = String::from_iter(names.iter().flat_map(|name| [name.as_ref(), "\n"]));
    ingest.day(day(day_number))?.add_file(text.as_bytes(), |_, batch| {
        text.lines().try_for_each(|name| batch.add(name).map(|it| it.expect(name)))
    })
}

/// An ingest of one file, ready to commit.
pub(crate) fn prepare<S: WritableStore>(
    builder: IngestBuilder,
    store: S,
    day_number: i64,
    names: &[impl AsRef<str>],
) -> Result<Ingest<S>> {
    let mut ingest = builder.start(store)?;
    add_file(&mut ingest, day_number, names)?;
    Ok(ingest)
}

pub(crate) fn ingest(
    store: &impl WritableStore,
    source: &str,
    day_number: i64,
    names: &[impl AsRef<str>],
) -> Result<Ingested> {
    prepare(builder(source), store, day_number, names)?.commit()
}

/// Ingests ten minutes of a stream, in whose first second `name` was seen.
pub(crate) fn ingest_window(
    store: &impl WritableStore,
    source: &str,
    start: Timestamp,
    name: &str,
) -> Result<Ingested> {
    let mut ingest = builder(source).start(store)?;
    assert_eq!(ingest.window(ten_minutes(start))?.add(name, Observation::at(start))?, Ok(()));
    ingest.commit()
}

/// `count` names below example.com, in key order.
pub(crate) fn hosts(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("h{number:05}.example.com")).collect()
}

/// Ingests `packs` days of `each` names, of which neighbouring days share half. Gives each day's.
pub(crate) fn overlapping_days(
    store: &impl WritableStore,
    packs: usize,
    each: usize,
) -> Result<Vec<Vec<String>>> {
    let host = |n: usize| format!("h{:08x}.example.com", (n as u32).wrapping_mul(0x9e37_79b9));
    let ingest_day = |number| {
        let names = Vec::from_iter((number * each / 2..).take(each).map(host));
        ingest(store, "local", number as i64 + 1, &names).map(|_| names)
    };
    (0..packs).map(ingest_day).collect()
}

/// The names of `days`, once each and in order.
pub(crate) fn union<'a>(days: impl IntoIterator<Item = &'a Vec<String>>) -> Vec<String> {
    BTreeSet::from_iter(days.into_iter().flatten().cloned()).into_iter().collect()
}

/// Ingests one name on the day with this number, at `time`.
pub(crate) fn ingest_at(
    store: &impl WritableStore,
    time: Timestamp,
    day_number: i64,
    name: &str,
) -> Result<Ingested> {
    prepare(builder("local").now(time), store, day_number, &[name])?.commit()
}

pub(crate) fn open<S: Store>(store: S) -> Result<Corpus<S>> {
    Corpus::open_with(store, Options::new().now(now()))
}

pub(crate) fn names_under(corpus: &Corpus<impl Store>, parent: &str) -> Result<Vec<String>> {
    corpus.names_under(&name(parent)).rows()?.map(|host| Ok(host?.name.into())).collect()
}

/// The first failure that an audit finds.
pub(crate) fn audit(store: impl Store) -> Result<()> {
    let corpus = open(store)?;
    let steps = Mutex::new(Vec::new());
    let note = |it: Progress| steps.lock().unwrap().push((it.done, it.total));
    let mut audit = corpus.as_async().audit().on_progress(&note);
    while let Some(pack) = wait(audit.next())? {
        pack.report.ensure_sound()?;
    }
    let steps = steps.lock().unwrap();
    assert!(steps.is_sorted() && steps.last().is_none_or(|it| it.0 == it.1), "{steps:?}");
    Ok(())
}

/// The earliest live pack of `dataset`, and its manifest.
pub(crate) fn first_pack(store: &impl Store, dataset: Dataset) -> Result<(Entry, Manifest)> {
    let entry = open(store)?.snapshot().root().entries(dataset)[0].clone();
    let manifest = wait(fetch::manifest_of(store, &entry))?;
    Ok((entry, manifest))
}

pub(crate) fn new_folder_store() -> Result<(TempDir, FolderStore)> {
    let scratch = tempfile::tempdir()?;
    let store = FolderStore::new(scratch.path().join("corpus"));
    Ok((scratch, store))
}

/// Every file below `folder`, with its bytes.
pub(crate) fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.append(&mut files(&path));
        } else {
            found.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    found
}

#[track_caller]
pub(crate) fn assert_fails(result: Result<impl Debug>, kind: impl Into<ErrorKind>, says: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind.into(), "{error}");
    assert!(error.to_string().contains(says), "{error}");
}

/// SplitMix64.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }
}
