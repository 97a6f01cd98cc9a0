//! From the sorters of one span to its packs.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;

use dpk::record::{Basis, Evidence, KeyFlags, Record, Row, Sighting, SourceBit};
use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Dataset, DomainFinder, KeyRange, Result};
use dpk_reader::pack::{Pack, StoredPack};
use dpk_reader::{Cache, Options};

use super::batch::{bit_of, usual_evidence};
use super::{Pending, Settings};
use crate::{PackOptions, PackWriter, Progress, Sorter, Spool, Stage, WrittenPack};

const PROGRESS_ROWS: u64 = 1 << 16;

/// Adds the rows of a live segment to those gathered for its span.
///
/// They go through today's suffix list, which may not be the one that they were stored under.
pub(super) async fn reread(
    store: &impl Store,
    entry: &Entry,
    settings: &Settings,
    pending: &mut Pending,
) -> Result<()> {
    let source = StoredPack::new(entry.tag(), store, entry.package(), entry.layers().clone());
    let pack = Pack::open(source, Options::new().cache(Cache::new(0))).await?;
    let mut domains = DomainFinder::new(&settings.suffix_list);
    let mut take = |row: Row<'_>| match domains.domain_of(row.key()) {
        Some(_) if row.dataset() == Dataset::Names => pending.names.push(row),
        Some(domain) => pending.domains.push(row.with_key(domain, row.flags())?),
        None => Ok(()),
    };
    // Whoever wrote the segment may have given the source another bit, or evidence that is not its to give.
    let bit = bit_of(&settings.source)?;
    let bases = settings.source.bases();
    let is_its_own =
        |it: Evidence| it.source() == bit && it.basis().is_some_and(|it| bases.contains(&it));
    let take = |row: Row<'_>| {
        if row.sources() == bit.into() && row.evidence().all(is_its_own) {
            take(row)
        } else {
            take(with_bit(row, bit, bases)?.row())
        }
    };
    pack.scan(KeyRange::all()).try_for_each(take).await
}

/// The packs of the datasets that the source feeds, with `bit` as its bit.
pub(super) fn write(
    settings: &Settings,
    bit: SourceBit,
    (names, mut domains): (Sorter, Sorter),
    progress: &dyn Fn(Progress),
) -> Result<Vec<WrittenPack>> {
    let source = &settings.source;
    let mut packs = Vec::new();
    if source.feeds(Dataset::Names) {
        let mut deriver = source.feeds(Dataset::Domains).then(|| Deriver::new(settings, bit));
        let derive = |row: Row<'_>| {
            deriver.as_mut().map_or(Ok(()), |deriver| deriver.take(row, &mut domains))
        };
        packs.push(write_one(settings, bit, Dataset::Names, names, derive, progress)?);
    }
    if source.feeds(Dataset::Domains) {
        packs.push(write_one(settings, bit, Dataset::Domains, domains, |_| Ok(()), progress)?);
    }
    Ok(packs)
}

fn writer(settings: &Settings, dataset: Dataset) -> PackWriter<impl Spool + use<>> {
    let options = PackOptions::new(dataset).compression(settings.compression);
    PackWriter::new(options.threads(settings.workspace.thread_count()), settings.workspace.spool())
}

fn write_one(
    settings: &Settings,
    bit: SourceBit,
    dataset: Dataset,
    rows: Sorter,
    mut also: impl FnMut(Row<'_>) -> Result<()>,
    progress: &dyn Fn(Progress),
) -> Result<WrittenPack> {
    let mut writer = writer(settings, dataset);
    let mut done = 0;
    let total = rows.pushed();
    // Another ingest took the bit that this source's rows were given.
    let moved = settings.source.bit() != Some(bit);
    rows.try_for_each(|row| {
        if done % PROGRESS_ROWS == 0 {
            progress(Progress::new(Stage::Writing, done, total));
        }
        done += 1;
        also(row)?;
        if moved {
            writer.push(with_bit(row, bit, settings.source.bases())?.row())
        } else {
            writer.push(row)
        }
    })?;
    writer.finish()
}

#[cold]
fn with_bit(row: Row<'_>, bit: SourceBit, bases: &[Basis]) -> Result<Record> {
    if row.dataset() == Dataset::Names {
        return Record::name(row.key(), row.flags(), sightings_as(row, bit));
    }
    let evidence = row.evidence().filter_map(|old| {
        Some(Evidence::new(
            old.basis().filter(|it| bases.contains(it))?,
            bit,
            old.at(),
            old.confidence(),
        ))
    });
    Record::domain(row.key(), row.flags(), sightings_as(row, bit), evidence)
}

fn sightings_as(row: Row<'_>, bit: SourceBit) -> impl Iterator<Item = Sighting> + Clone {
    row.sightings().map(move |seen| Sighting::new(bit, seen.first()).and(seen.last()))
}

/// Gives each sorted name's sighting to its domain.
///
/// Domains need a sort of their own: `com.a-b` has its names before `com.a` has most of its.
struct Deriver<'a> {
    settings: &'a Settings,
    bit: SourceBit,
    finder: DomainFinder<'a>,
    last_domain: Vec<u8>,
    last_body: Vec<u8>,
    fields: Option<Record>,
}

impl<'a> Deriver<'a> {
    fn new(settings: &'a Settings, bit: SourceBit) -> Self {
        let finder = DomainFinder::new(&settings.suffix_list);
        Self { settings, bit, finder, last_domain: Vec::new(), last_body: Vec::new(), fields: None }
    }

    #[inline]
    fn take(&mut self, name: Row<'_>, domains: &mut Sorter) -> Result<()> {
        let Some(domain) = self.finder.domain_of(name.key()) else { return Ok(()) };
        let fields = match &mut self.fields {
            Some(_) if name.body().iter().eq(&self.last_body) && *domain == self.last_domain => {
                return Ok(());
            }
            Some(fields) if name.body() == self.last_body => fields,
            fields => {
                let source = &self.settings.source;
                let evidence = name
                    .sightings()
                    .filter_map(|seen| usual_evidence(source, self.bit, seen.first()));
                name.body().clone_into(&mut self.last_body);
                fields.insert(Record::domain(
                    domain,
                    KeyFlags::empty(),
                    sightings_as(name, self.bit),
                    evidence,
                )?)
            }
        };
        domain.clone_into(&mut self.last_domain);
        domains.push(fields.row().with_key(domain, KeyFlags::empty())?)
    }
}
