use alloc::vec::Vec;

use dpk::pack::Compression;
use dpk::root::{Mode, Snapshot};
use dpk::source::SourceId;
use dpk::store::{Store, WritableStore};
use dpk::{Dataset, Day, Error, ErrorKind, Month, Result, SuffixList, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::month::MonthWriter;
use super::ranges::{self, Share};
use super::{DATASETS, PairIngest};
use crate::machinery::publish;
use crate::{Ingested, Sorter, Workspace, bundled_suffix_list};

/// The choices for a [`PairIngest`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PairIngestBuilder {
    pub(super) source: SourceId,
    pub(super) month: Month,
    pub(super) suffix_list: Option<SuffixList>,
    pub(super) keep_raw: bool,
    pub(super) replace: bool,
    allow_extension: bool,
    range: Option<(u16, u16)>,
    pub(super) part_bytes: u64,
    pub(super) compression: Compression,
    pub(super) workspace: Workspace,
    now: Option<Timestamp>,
}

impl PairIngestBuilder {
    pub(super) fn new(source: SourceId, month: Month) -> Self {
        let (suffix_list, keep_raw, replace, allow_extension, range, compression, workspace, now) =
            Default::default();
        Self {
            source,
            month,
            suffix_list,
            keep_raw,
            replace,
            allow_extension,
            range,
            part_bytes: 1 << 30,
            compression,
            workspace,
            now,
        }
    }

    /// As [`IngestBuilder::suffix_list`](crate::IngestBuilder::suffix_list).
    pub fn suffix_list(self, list: SuffixList) -> Self {
        Self { suffix_list: Some(list), ..self }
    }

    /// Stores the [files](PairIngest::add_file) of a source of your own. A publisher's always are.
    pub fn keep_raw(self, keep_raw: bool) -> Self {
        Self { keep_raw, ..self }
    }

    /// Drops what the month has from any source, in each dataset that this ingest gives a record.
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Adds the first pairs even to a corpus that another writer began. The TypeScript implementation
    /// can then still read it, but no longer write it.
    pub fn allow_extension(self, allow_extension: bool) -> Self {
        Self { allow_extension, ..self }
    }

    /// Keeps only the range `number`, from 0, of `count` equal ranges of IPv4 addresses. The last also has
    /// IPv6 and CNAME records. Each is given all the records, on a machine of its own, and is
    /// [stored](PairIngest::store_range); then they are [assembled](Self::assemble).
    pub fn range(self, number: u16, count: u16) -> Self {
        Self { range: Some((number, count)), ..self }
    }

    /// The size of a pack's parts and of a raw file's chunks, each of which waits on disk until it is
    /// whole. The default is 1 GiB. A pack or a file may have 250 of them.
    pub fn part_bytes(self, bytes: u64) -> Self {
        Self { part_bytes: bytes.max(1), ..self }
    }

    /// How hard packs are compressed.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// The memory, threads and temporary folder to use.
    pub fn workspace(self, workspace: Workspace) -> Self {
        Self { workspace, ..self }
    }

    /// Fixes the clock, for replays and tests.
    pub fn now(self, now: Timestamp) -> Self {
        Self { now: Some(now), ..self }
    }

    /// Checks that `store` can take the month. It may be empty.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a month before 2026 or in the future, a
    /// publisher of names, or a range that is not among 1 to 256; [`Unsupported`](ErrorKind::Unsupported)
    /// if it would take [`allow_extension`](Self::allow_extension); and as
    /// [`IngestBuilder::start`](crate::IngestBuilder::start).
    pub fn start<S: WritableStore + Sync>(self, store: &S) -> Result<PairIngest<'_, S>> {
        let share = self.range.map(|(number, count)| Share::new(number, count)).transpose()?;
        let sorters = DATASETS.map(|dataset| Sorter::overlapping(dataset, &self.workspace));
        let (key, raw, input) = Default::default();
        Ok(PairIngest { writer: self.writer(store)?, share, sorters, key, raw, input })
    }

    /// Makes the month of the `count` ranges in `scratch`, as one [commit](PairIngest::commit) would.
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) if a range has not been run, [`Conflict`](ErrorKind::Conflict) if
    /// two read different files, [`Corrupt`](ErrorKind::Corrupt) if one was altered, and as
    /// [`start`](Self::start) and `commit`.
    pub fn assemble(
        self,
        store: &(impl WritableStore + Sync),
        count: u16,
        scratch: &impl Store,
    ) -> Result<Ingested> {
        ranges::assemble(&self.writer(store)?, count, scratch)
    }

    pub(super) fn time(&self) -> Result<Timestamp> {
        crate::now_or(self.now)
    }

    fn writer<S: Store>(mut self, store: &S) -> Result<MonthWriter<'_, S>> {
        let id = &self.source;
        let month = self.month;
        let this_month = self.time()?.day().month();
        if !(Day::EPOCH.month()..=this_month).contains(&month) {
            let cause = format_args!(
                "{month} is not a month from 2026-01, where a corpus begins, to {this_month}"
            );
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let live = wait(publish::live_root(store))?.map(|(_, live)| live);
        let mut registry = live.as_ref().map(|live| live.registry().clone()).unwrap_or_default();
        let source = registry.register(id)?;
        if source.is_hidden() || source.is_publisher() && source.bit().is_some() {
            let cause =
                format_args!("{id} gives no DNS records; use thc-rdns, or a source id of your own");
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        self.keep_raw |= source.is_publisher();
        if let Some(live) = live.as_ref().filter(|_| !self.allow_extension) {
            wait(check_extensible(store, live))?;
        }
        let suffix_list = match (&self.suffix_list, &live) {
            (Some(list), _) => list.clone(),
            (None, Some(live)) => wait(fetch::suffix_list(store, live.root().psl()))?,
            (None, None) => bundled_suffix_list(),
        };
        Ok(MonthWriter { store, settings: self, suffix_list })
    }
}

/// Checks that the corpus has pairs already, or that this SDK wrote its oldest root.
async fn check_extensible(store: &impl Store, live: &Snapshot) -> Result<()> {
    if live.root().datasets().any(Dataset::is_pairs) {
        return Ok(());
    }
    let oldest = match fetch::root_tags(store).await?.into_iter().next() {
        Some(tag) => fetch::root(store, tag.into(), Mode::Reader).await?.map(|(_, root)| root),
        None => None,
    };
    let root = oldest.as_ref().unwrap_or(live).root();
    let mut writers = Vec::new();
    for entry in root.datasets().filter_map(|dataset| root.entries(dataset).first()) {
        let manifest = fetch::manifest_of(store, entry).await?;
        writers.push(manifest.annotation("writer").is_some_and(|it| it.starts_with("dpk ")));
    }
    if writers.is_empty() || writers.contains(&false) {
        let cause = "another writer began this corpus, and the TypeScript one cannot write a corpus with \
                     pairs; to add them all the same, allow the extension";
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    Ok(())
}
