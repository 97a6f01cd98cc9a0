//! Writing one month's pack into the store.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::dump::{Dump, Listing};
use dpk::manifest::{self, Kind, Manifest};
use dpk::pack::Compression;
use dpk::record::Row;
use dpk::root::Entry;
use dpk::source::{Registry, SourceId};
use dpk::store::{Package, Store, WritableStore};
use dpk::{Dataset, KeyRange, Month, Normalizer, Result, SuffixList, Tag, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{MergedScan, Pack, PackSource, StoredPack};
use dpk_reader::verify::Verifier;
use dpk_reader::{Cache, Options, fetch};

use super::upload::{Destination, UploadingSpool};
use crate::machinery::options::WriteOptions;
use crate::machinery::publish::in_memory;
use crate::machinery::sort::Sorter;
use crate::{PackOptions, PackWriter, WrittenPack};

/// A function that is shown rows, in the order of their keys.
pub(super) type Visitor<'a> = &'a mut dyn FnMut(Row<'_>) -> Result<()>;

/// The pairs that an ingest brings for one dataset.
pub(super) enum NewPairs<'a> {
    InSorter(Box<Sorter>),
    /// The pairs are in stored packs, and this function reads them.
    Stored(Box<dyn FnOnce(Visitor<'_>) -> Result<()> + 'a>),
}

/// Which month is written for which source, and how.
#[derive(Debug)]
pub(super) struct MonthSettings {
    pub(super) source: SourceId,
    pub(super) month: Month,
    /// Whether the caller chose the suffix list, which the store is then to pin.
    pub(super) pins_suffix_list: bool,
    pub(super) keep_raw: bool,
    pub(super) replace: bool,
    pub(super) part_bytes: u64,
    pub(super) options: WriteOptions,
}

/// Writes the packs of one source's month.
pub(super) struct MonthWriter<'a, S> {
    pub(super) store: &'a S,
    pub(super) settings: MonthSettings,
    pub(super) suffix_list: SuffixList,
}

/// A verified pack whose blobs are in the store, and which has no tag yet.
pub(super) struct Draft {
    pub(super) pack: WrittenPack,
    pub(super) manifest: manifest::Builder,
    /// The live pack whose pairs were merged into it.
    pub(super) merged: Option<Entry>,
}

impl NewPairs<'_> {
    fn try_for_each(self, mut visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        match self {
            Self::InSorter(sorter) => sorter.try_for_each(visit),
            Self::Stored(read) => read(&mut visit),
        }
    }
}

impl Draft {
    pub(super) fn dataset(&self) -> Dataset {
        self.pack.head().dataset()
    }
}

impl<S: WritableStore> MonthWriter<'_, S> {
    /// Writes the rows that `fill` pushes as a pack, and stores its blobs in `destination`.
    pub(super) fn write_pack<T: WritableStore>(
        &self,
        destination: &Destination<'_, T>,
        dataset: Dataset,
        compression: Compression,
        fill: impl FnOnce(&mut PackWriter<UploadingSpool<'_, T>>) -> Result<()>,
    ) -> Result<WrittenPack> {
        let workspace = &self.settings.options.workspace;
        let options = PackOptions::new(dataset)
            .compression(compression)
            .max_part_bytes(self.settings.part_bytes)
            .threads(workspace.thread_count());
        let mut writer = PackWriter::new(options, destination.spool(workspace));
        fill(&mut writer)?;
        let pack = writer.finish()?;
        // The spool has stored the parts, which leaves the index.
        if let Some((_, blob, index)) = pack.contents().last() {
            destination.put_blob(blob, index)?;
        }
        Ok(pack)
    }

    /// Writes and verifies the month's pack of `dataset`, with the `new` pairs and those of `merged`.
    pub(super) fn draft(
        &self,
        dataset: Dataset,
        new: NewPairs<'_>,
        merged: Option<Entry>,
        raw_files: &[Dump],
        registry: &Registry,
    ) -> Result<Draft> {
        let destination = Destination::new(self.store, Package::Rev);
        let compression = self.settings.options.compression;
        let pack = self.write_pack(&destination, dataset, compression, |writer| match &merged {
            Some(old) => self.merge(new, old, |row| writer.push(row)),
            None => new.try_for_each(|row| writer.push(row)),
        })?;

        let mut sources = BTreeSet::from([&self.settings.source]);
        let mut raw_files = raw_files.to_vec();
        if let Some(old) = &merged {
            let manifest = wait(fetch::manifest_of(self.store, old))?;
            raw_files.extend(wait(fetch::listing(self.store, Package::Rev, &manifest))?.dumps);
            sources.extend(old.sources());
        }
        let manifest = self.describe(&pack, &sources, registry);
        let manifest = list_raw_files(&destination, manifest, raw_files)?;

        let claims = manifest.clone().build()?;
        let verifier = Verifier::new()
            .manifest(&claims)
            .suffix_list(&self.suffix_list)
            .registry(registry)
            .require(Verifier::BEFORE_PUBLISHING)
            .threads(self.settings.options.workspace.thread_count());
        wait(verifier.verify(self.stored(&pack)?, None))?.ensure_sound()?;
        Ok(Draft { pack, manifest, merged })
    }

    /// The tag of the month's first pack of `dataset`. Later packs add a number to it.
    pub(super) fn first_tag(&self, dataset: Dataset) -> Result<Tag> {
        Tag::tier(dataset, Tier::Month, self.settings.month.span().start())
    }

    /// A way to read the pack of a draft back from the store.
    pub(super) fn stored(&self, pack: &WrittenPack) -> Result<StoredPack<&S>> {
        let tag = self.first_tag(pack.head().dataset())?;
        Ok(StoredPack::new(&tag, self.store, Package::Rev, pack.layers().clone()))
    }

    fn describe(
        &self,
        pack: &WrittenPack,
        sources: &BTreeSet<&SourceId>,
        registry: &Registry,
    ) -> manifest::Builder {
        let span = self.settings.month.span();
        let source_ids: Vec<&str> = sources.iter().map(|id| id.as_str()).collect();
        let manifest = pack
            .describe(Manifest::builder(Kind::Pack, span.end()))
            .annotation("tier", Tier::Month)
            .annotation("span.start", span.start())
            .annotation("span.end", span.end())
            .annotation("psl", self.suffix_list.sha256())
            .annotation("source", source_ids.join(","));
        match registry.get(self.settings.source.as_str()) {
            Some(source) if sources.len() == 1 => {
                manifest.annotation("precision", source.precision())
            }
            _ => manifest,
        }
    }

    /// Shows `visit` the pairs of `new` and of `old`, in order and each only once.
    fn merge(
        &self,
        new: NewPairs<'_>,
        old: &Entry,
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        // A name that has become a public suffix cannot stay.
        let list_has_changed = old.psl() != self.suffix_list.sha256();
        let normalizer = Normalizer::new(&self.suffix_list);
        let may_stay = |row: Row<'_>| !list_has_changed || normalizer.check_row(row).is_ok();

        let old = open_for_one_pass(StoredPack::of_entry(self.store, old))?;
        let mut old_rows = MergedScan::new([old], KeyRange::all());
        wait(old_rows.next())?;
        new.try_for_each(|row| {
            let mut flags = row.flags();
            while let Some(old) = old_rows.row().filter(|old| old.key() <= row.key()) {
                if old.key() == row.key() {
                    flags |= old.flags();
                } else if may_stay(old) {
                    visit(old)?;
                }
                wait(old_rows.next())?;
            }
            visit(row.with_key(row.key(), flags)?)
        })?;
        while let Some(old) = old_rows.row() {
            if may_stay(old) {
                visit(old)?;
            }
            wait(old_rows.next())?;
        }
        Ok(())
    }
}

/// Stores a list of `raw_files` in `destination`, and adds it to `manifest` as a layer.
pub(super) fn list_raw_files(
    destination: &Destination<'_, impl WritableStore>,
    manifest: manifest::Builder,
    raw_files: Vec<Dump>,
) -> Result<manifest::Builder> {
    if raw_files.is_empty() {
        return Ok(manifest);
    }
    let mut listing = Listing::default();
    listing.dumps = raw_files;
    listing.dumps.sort_by(|a, b| a.tag.cmp(&b.tag));
    listing.dumps.dedup();
    let (blob, content) = in_memory(&listing.to_bytes());
    destination.put_blob(blob, content)?;
    Ok(manifest.layer(Listing::TITLE, blob))
}

/// Shows `visit` every row of a stored pack.
pub(super) fn read_rows(pack: StoredPack<impl Store>, visit: Visitor<'_>) -> Result<()> {
    wait(open_for_one_pass(pack)?.scan(KeyRange::all()).try_for_each(visit))
}

/// Opens a pack without a cache, since no block will be read twice.
fn open_for_one_pass<P: PackSource>(source: P) -> Result<Pack<P>> {
    wait(Pack::open(source, Options::new().cache(Cache::new(0))))
}
