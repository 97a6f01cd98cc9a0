//! Listing and downloading bulk files.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::cmp::Reverse;

use dpk::dump::{Dump, DumpKind, Listing};
use dpk::manifest::Layer;
use dpk::root::Entry;
use dpk::source::SourceId;
use dpk::store::{Package, Store};
use dpk::{Blob, Bytes, Day, Error, ErrorKind, Hasher, Result, Tag};

use super::Corpus;
use crate::{fetch, join};

const MAX_COVERAGE_BYTES: u64 = 8 << 20;

/// A bulk file on its way, from [`Corpus::download`].
#[derive(Debug)]
#[must_use = "nothing is read until a piece is asked for"]
pub struct Download<S> {
    corpus: Corpus<S>,
    dump: Dump,
    whole: Blob,
    /// The layers that are left.
    layers: VecDeque<Blob>,
    /// How much of the first of them has been read.
    offset: u64,
    hasher: Hasher,
}

/// Which bulk files to [list](Corpus::dumps).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DumpFilter {
    kind: Option<DumpKind>,
    source: Option<SourceId>,
    before: Option<Day>,
}

impl DumpFilter {
    /// A filter that keeps every file.
    pub fn all() -> Self {
        Self::default()
    }

    /// Keeps one kind. Beside a source, [`Names`](DumpKind::Names) means that source's own.
    /// JSON, CSV and the HTTP API call a kind `dataset`.
    pub fn kind(self, kind: DumpKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Keeps what is of `source` alone.
    pub fn source(self, source: SourceId) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Keeps what is of earlier days.
    pub fn before(self, day: Day) -> Self {
        Self { before: Some(day), ..self }
    }

    fn keeps(&self, dump: &Dump) -> bool {
        let kind = match self.kind {
            Some(DumpKind::Names) if self.source.is_some() => Some(DumpKind::NamesBySource),
            kind => kind,
        };
        kind.is_none_or(|kind| dump.kind == kind)
            && (self.source.is_none() || dump.source == self.source)
            && self.before.is_none_or(|day| dump.date < day)
    }
}

impl<S: Store> Corpus<S> {
    /// The bulk files, newest first. Daily ones are as the last compaction left them, whichever root
    /// this corpus is pinned to.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for an unknown source, [`Corrupt`](ErrorKind::Corrupt)
    /// if a list of files is unsound, and whatever the store fails with.
    pub async fn dumps(&self, filter: &DumpFilter) -> Result<Vec<Dump>> {
        let registry = self.snapshot().registry();
        if let Some(id) = filter.source.as_ref().filter(|id| registry.get(id.as_str()).is_none()) {
            let cause = format_args!("the corpus has no source {id}");
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let store = &self.handle.store;
        let mut dumps = match fetch::manifest(store, Package::Dumps, Tag::latest().into()).await? {
            Some(index) => fetch::listing(store, Package::Dumps, &index).await?.dumps,
            None => Vec::new(),
        };
        // The raw files of a month of pairs are listed by that month's own pack.
        let months = self.snapshot().root().all_entries().filter(|(dataset, _)| dataset.is_pairs());
        let reads = months.map(|(_, entry)| self.raw_files(entry)).collect();
        for listing in join::in_order(reads, self.options().concurrency).await? {
            dumps.extend(listing.dumps);
        }
        dumps.retain(|dump| filter.keeps(dump));
        dumps.sort_by_key(|dump| (Reverse(dump.date), dump.kind, dump.tag.clone()));
        dumps.dedup();
        Ok(dumps)
    }

    /// The coverage table of `day`, as JSON, if one was written: for each two sources, how much of what one
    /// saw the other did. The newest is in the [snapshot](Self::snapshot).
    ///
    /// # Errors
    ///
    /// Whatever the store fails with.
    pub async fn coverage(&self, day: Day) -> Result<Option<Bytes>> {
        let store = &self.handle.store;
        let manifest = fetch::manifest(store, Package::Dumps, Tag::coverage(day).into()).await?;
        let Some(manifest) = manifest else { return Ok(None) };
        fetch::layer(store, Package::Dumps, &manifest, "coverage.json", MAX_COVERAGE_BYTES).await
    }

    async fn raw_files(&self, entry: &Entry) -> Result<Listing> {
        let manifest = fetch::manifest_of(&self.handle.store, entry).await?;
        fetch::listing(&self.handle.store, entry.package(), &manifest).await
    }

    /// Starts to read one of the [`dumps`](Self::dumps).
    ///
    /// ```
    /// # use {dpk_reader::{Corpus, DumpFilter}, ghcr_client::FolderStore};
    /// # pollster::block_on(async {
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
    /// let newest = &corpus.dumps(&DumpFilter::all()).await?[0];
    /// let mut download = corpus.download(newest).await?;
    /// let mut file = Vec::new();
    /// while let Some(piece) = download.next().await? {
    ///     file.extend(piece);
    /// }
    /// assert_eq!((newest.tag.as_str(), file.len() as u64), ("names-20261027", newest.bytes));
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) if the store lacks it, as a mirror does, and as `dumps`.
    pub async fn download(&self, dump: &Dump) -> Result<Download<S>> {
        let chunks = self.chunks(dump).await?;
        let whole = Blob::new(dump.sha256.into(), dump.bytes);
        Ok(self.start_download(dump, chunks, whole))
    }

    /// The blobs that make up `dump`, in order. Only a raw file has more than one.
    ///
    /// # Errors
    ///
    /// As [`download`](Self::download).
    pub async fn chunks(&self, dump: &Dump) -> Result<Vec<Blob>> {
        let manifest =
            fetch::manifest(&self.handle.store, dump.kind.package(), dump.manifest.into());
        let manifest = manifest.await?.ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                format_args!("the store lacks {}, as a mirror would", dump.tag),
            )
        })?;
        Ok(manifest.layers().iter().map(Layer::blob).collect())
    }

    /// Starts to read one of the [`chunks`](Self::chunks) of `dump`.
    pub fn download_chunk(&self, dump: &Dump, chunk: Blob) -> Download<S> {
        self.start_download(dump, [chunk].into(), chunk)
    }

    fn start_download(&self, dump: &Dump, layers: Vec<Blob>, whole: Blob) -> Download<S> {
        let layers = layers.into_iter().filter(|layer| layer.size() > 0).collect();
        Download {
            corpus: self.clone(),
            dump: dump.clone(),
            whole,
            layers,
            offset: 0,
            hasher: Hasher::default(),
        }
    }
}

impl<S: Store> Download<S> {
    /// The next piece. The last comes only if the whole has matched its hash.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) if it has not, and whatever the store fails with, after which a
    /// call tries the same piece again.
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        let piece = self.read().await.map_err(|error| error.context(&self.dump.tag))?;
        if self.layers.is_empty() {
            let hash = self.hasher.clone().finish();
            self.whole.check(hash).map_err(|error| error.context(&self.dump.tag))?;
        }
        Ok(piece)
    }

    async fn read(&mut self) -> Result<Option<Bytes>> {
        let Some(&layer) = self.layers.front() else { return Ok(None) };
        let piece_bytes = self.corpus.options().read_ahead_bytes.max(1);
        let end = self.offset.saturating_add(piece_bytes).min(layer.size());
        let store = self.corpus.metered_store();
        let piece = store.read(self.dump.kind.package(), layer, self.offset..end).await?;

        self.hasher.update(&piece);
        self.offset = end;
        if self.offset == layer.size() {
            self.layers.pop_front();
            self.offset = 0;
        }
        Ok(Some(piece))
    }
}
