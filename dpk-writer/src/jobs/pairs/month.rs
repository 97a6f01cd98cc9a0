//! Writing one month's pack into the store.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::dump::{Dump, Listing};
use dpk::manifest::{Builder, Kind, Manifest};
use dpk::pack::Compression;
use dpk::record::Row;
use dpk::root::Entry;
use dpk::source::{Registry, SourceId};
use dpk::store::{Package, Store, StoreWriter, WritableStore};
use dpk::{Blob, Dataset, KeyRange, Normalizer, Result, SuffixList, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{MergedScan, Pack, PackSource, StoredPack};
use dpk_reader::verify::Verifier;
use dpk_reader::{Cache, Options, fetch};

use super::PairIngestBuilder;
use super::uplink::Uplink;
use crate::machinery::publish::in_memory;
use crate::{PackOptions, PackWriter, Sorter, WrittenPack};

pub(super) type Visit<'a> = &'a mut dyn FnMut(Row<'_>) -> Result<()>;

/// The pairs that an ingest brings.
pub(super) enum Fresh<'a> {
    Sorted(Box<Sorter>),
    /// Gives them in order.
    Stored(Box<dyn FnOnce(Visit<'_>) -> Result<()> + 'a>),
}

pub(super) struct MonthWriter<'a, S> {
    pub(super) store: &'a S,
    pub(super) settings: PairIngestBuilder,
    pub(super) suffix_list: SuffixList,
}

/// A verified pack whose blobs are in the store, and which has no tag yet.
pub(super) struct Draft {
    pub(super) pack: WrittenPack,
    pub(super) manifest: Builder,
    /// The live pack whose pairs it has too.
    pub(super) old: Option<Entry>,
}

impl Fresh<'_> {
    fn try_for_each(self, mut visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        match self {
            Self::Sorted(sorter) => sorter.try_for_each(visit),
            Self::Stored(read) => read(&mut visit),
        }
    }
}

impl<S: WritableStore> MonthWriter<'_, S> {
    pub(super) fn uplink<'t, T>(&self, store: &'t T, package: Package) -> Uplink<'t, T> {
        Uplink::new(store, package, &self.settings.workspace)
    }

    /// Writes the rows of `fill` as a pack, and stores its blobs.
    pub(super) fn write<T: WritableStore>(
        &self,
        (store, package): (&T, Package),
        (dataset, compression): (Dataset, Compression),
        fill: impl FnOnce(&mut PackWriter<Uplink<'_, T>>) -> Result<()>,
    ) -> Result<WrittenPack> {
        let options = (PackOptions::new(dataset).compression(compression))
            .max_part_bytes(self.settings.part_bytes)
            .threads(self.settings.workspace.thread_count());
        let mut writer = PackWriter::new(options, self.uplink(store, package));
        fill(&mut writer)?;
        let pack = writer.finish()?;
        if let Some((_, blob, index)) = pack.contents().last() {
            wait(async { store.writer().await?.put_blob(package, blob, index).await })?;
        }
        Ok(pack)
    }

    /// Adds the list of `raw` files to a manifest, and stores it.
    pub(super) fn list_raw(
        &self,
        (store, package): (&impl WritableStore, Package),
        manifest: Builder,
        raw: Vec<Dump>,
    ) -> Result<Builder> {
        if raw.is_empty() {
            return Ok(manifest);
        }
        let mut listing = Listing::default();
        listing.dumps = raw;
        listing.dumps.sort_by(|a, b| a.tag.cmp(&b.tag));
        listing.dumps.dedup();
        let (blob, content): (Blob, _) = in_memory(&listing.to_bytes());
        wait(async { store.writer().await?.put_blob(package, blob, content).await })?;
        Ok(manifest.layer(Listing::TITLE, blob))
    }

    /// The month of `dataset`, with the `fresh` pairs and those of `old`.
    pub(super) fn draft(
        &self,
        dataset: Dataset,
        fresh: Fresh<'_>,
        old: Option<Entry>,
        (raw, registry): (&[Dump], &Registry),
    ) -> Result<Draft> {
        let place = (self.store, Package::Rev);
        let pack =
            self.write(place, (dataset, self.settings.compression), |writer| match &old {
                Some(old) => self.merge(fresh, old, |row| writer.push(row)),
                None => fresh.try_for_each(|row| writer.push(row)),
            })?;

        let mut sources = BTreeSet::from([&self.settings.source]);
        let mut raw = raw.to_vec();
        if let Some(old) = &old {
            let manifest = wait(fetch::manifest_of(self.store, old))?;
            raw.extend(wait(fetch::listing(self.store, Package::Rev, &manifest))?.dumps);
            sources.extend(old.sources());
        }
        let span = self.settings.month.span();
        let mut manifest = (pack.describe(Manifest::builder(Kind::Pack, span.end())))
            .annotation("tier", Tier::Month)
            .annotation("span.start", span.start())
            .annotation("span.end", span.end())
            .annotation("psl", self.suffix_list.sha256())
            .annotation(
                "source",
                Vec::from_iter(sources.iter().copied().map(SourceId::as_str)).join(","),
            );
        if let Some(source) =
            registry.get(self.settings.source.as_str()).filter(|_| sources.len() == 1)
        {
            manifest = manifest.annotation("precision", source.precision());
        }
        let manifest = self.list_raw(place, manifest, raw)?;

        let claims = manifest.clone().build()?;
        let verifier =
            (Verifier::new().manifest(&claims).suffix_list(&self.suffix_list).registry(registry))
                .require(Verifier::BEFORE_PUBLISHING)
                .threads(self.settings.workspace.thread_count());
        wait(verifier.verify(self.source_of(&pack)?, None))?.ensure_sound()?;
        Ok(Draft { pack, manifest, old })
    }

    pub(super) fn source_of(&self, pack: &WrittenPack) -> Result<StoredPack<&S>> {
        let tag =
            dpk::Tag::tier(pack.head().dataset(), Tier::Month, self.settings.month.span().start())?;
        Ok(StoredPack::new(&tag, self.store, Package::Rev, pack.layers().clone()))
    }

    fn merge(
        &self,
        fresh: Fresh<'_>,
        old: &Entry,
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        // A name that has become a public suffix cannot stay.
        let names =
            (old.psl() != self.suffix_list.sha256()).then(|| Normalizer::new(&self.suffix_list));
        let admits =
            |row: &Row<'_>| names.as_ref().is_none_or(|names| names.check_row(*row).is_ok());
        let mut olds =
            MergedScan::new([open(StoredPack::of_entry(self.store, old))?], KeyRange::all());
        wait(olds.next())?;
        fresh.try_for_each(|row| {
            let mut flags = row.flags();
            while let Some(old) = olds.row().filter(|old| old.key() <= row.key()) {
                if old.key() == row.key() {
                    flags |= old.flags();
                } else if admits(&old) {
                    visit(old)?;
                }
                wait(olds.next())?;
            }
            visit(row.with_key(row.key(), flags)?)
        })?;
        while let Some(old) = olds.row() {
            Some(old).filter(admits).map_or(Ok(()), &mut visit)?;
            wait(olds.next())?;
        }
        Ok(())
    }
}

/// For one pass.
pub(super) fn open<P: PackSource>(source: P) -> Result<Pack<P>> {
    wait(Pack::open(source, Options::new().cache(Cache::new(0))))
}

pub(super) fn read(source: StoredPack<impl Store>, visit: Visit<'_>) -> Result<()> {
    wait(open(source)?.scan(KeyRange::all()).try_for_each(visit))
}
