//! A corpus of real names in a stand-in for GHCR, and a count of what is fetched from it.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result};
use dpk::pack::{Head, Page};
use dpk::root::Entry;
use dpk::store::{Package, Store};
use dpk::{Dataset, Day, Name};
use dpk_reader::blocking::{Corpus, wait};
use dpk_reader::client::{AnyStore, Credentials};
use dpk_testkit::{PASSWORD, Route, StandIn, USER};
use dpk_writer::{Ingest, MemoryStore, Mirror};

pub const LATENCY: Duration = Duration::from_millis(50);

pub struct Published {
    pub registry: StandIn,
    pub local: Corpus<MemoryStore>,
    /// By their digests, the blobs of `names`.
    blobs: HashMap<String, Pieces>,
}

/// Where in a blob its pages or its blocks lie.
struct Pieces {
    is_index: bool,
    ranges: Vec<Range<u64>>,
}

/// What a registry was asked for.
#[derive(Default)]
pub struct Traffic {
    pub requests: usize,
    pub bytes: usize,
    /// The most of any one pack, beside what came with the head of its index.
    pub most_pages: usize,
    pub most_blocks: usize,
    pub blocks: usize,
    pub repeated_blocks: usize,
}

impl Published {
    /// One `names` and one `domains` pack for each of `days`.
    pub fn new(days: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>>) -> Result<Self> {
        let store = MemoryStore::default();
        let registry = StandIn::start();
        let now: dpk::Timestamp = "2026-12-01T00:00:00Z".parse()?;
        let mut ingest = Ingest::builder("local".parse()?).now(now).start(&store)?;
        for (day, names) in (0..).map_while(Day::from_number).zip(days) {
            let mut batch = ingest.day(day)?;
            names.into_iter().try_for_each(|name| batch.add(name.as_ref()).map(drop))?;
        }
        ingest.commit()?;

        let local = Corpus::open(store)?;
        let login = Credentials::password(USER, PASSWORD);
        let owner = AnyStore::open(registry.address(), |it| it.credentials(login))?;
        Mirror::new().copy(local.as_async(), &owner)?;
        registry.behave(LATENCY);
        registry.take_log();
        let mut published = Self { registry, local, blobs: HashMap::new() };
        published.entries().to_vec().iter().try_for_each(|entry| published.survey(entry))?;
        Ok(published)
    }

    pub fn entries(&self) -> &[Entry] {
        self.local.snapshot().root().entries(Dataset::Names)
    }

    /// A client that has no token, URL or connection yet.
    pub fn new_client(&self) -> Result<AnyStore> {
        Ok(AnyStore::open(self.registry.address(), |it| it)?)
    }

    fn survey(&mut self, entry: &Entry) -> Result<()> {
        let idx = entry.layers().index();
        let parts = entry.layers().parts();
        let index = wait(self.local.as_async().store().read(Package::Obs, idx, 0..idx.size()))?;
        let head = Head::parse(&index)?;
        let mut note = |blob: dpk::Blob, range| {
            let new = || Pieces { is_index: blob == idx, ranges: Vec::new() };
            self.blobs.entry(blob.digest().to_string()).or_insert_with(new).ranges.push(range);
        };
        for number in 0..head.pages() {
            let range = head.page_bytes(number).context("a page is missing")?;
            let page =
                Page::parse(&head, number, &index[range.start as usize..range.end as usize])?;
            note(idx, range);
            page.entries().iter().for_each(|it| note(parts[usize::from(it.part())], it.bytes()));
        }
        Ok(())
    }

    /// Since the last call.
    pub fn traffic(&self) -> Traffic {
        let log = self.registry.take_log();
        let mut traffic = Traffic { requests: log.len(), ..Traffic::default() };
        let mut fetched = HashMap::<_, Vec<_>>::new();
        for request in log.iter().filter(|request| request.route() == Route::SignedUrl) {
            let Range { start, end } = request.range().unwrap_or_default();
            traffic.bytes += end - start;
            let pieces = self.blobs.get(request.reference()).filter(|it| start > 0 || !it.is_index);
            let ranges = pieces.into_iter().flat_map(|pieces| &pieces.ranges);
            let touched = ranges.filter(|it| it.start < end as u64 && it.end > start as u64);
            touched.for_each(|it| fetched.entry(request.reference()).or_default().push(it.start));
        }
        for (blob, mut starts) in fetched {
            let count = starts.len();
            if self.blobs[blob].is_index {
                traffic.most_pages = traffic.most_pages.max(count);
                continue;
            }
            starts.sort_unstable();
            starts.dedup();
            traffic.most_blocks = traffic.most_blocks.max(count);
            traffic.blocks += count;
            traffic.repeated_blocks += count - starts.len();
        }
        traffic
    }
}

/// Days that all overlap. The first has each name and one below it, so that its index is too large
/// for one request. The others share the names out.
pub fn days(names: &[Name], count: usize) -> impl Iterator<Item = Vec<String>> {
    let first = names.iter().flat_map(|name| [name.to_string(), format!("a.{name}")]).collect();
    let share = move |day| names.iter().skip(day).step_by(count - 1).map(Name::to_string).collect();
    [first].into_iter().chain((0..count - 1).map(share))
}
