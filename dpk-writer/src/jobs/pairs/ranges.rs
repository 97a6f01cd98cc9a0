//! A month on many machines: each sorts one range of addresses, and one joins them up.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::IpAddr;

use dpk::dump::Dump;
use dpk::manifest::{Kind, Manifest};
use dpk::pack::Compression;
use dpk::record::{Pair, Row};
use dpk::store::{Package, Store, WritableStore};
use dpk::{Dataset, Error, ErrorKind, Result, Sha256, Tag};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;
use dpk_reader::pack::StoredPack;
use dpk_reader::verify::Verifier;

use super::month::{self, MonthWriter, NewPairs, Visitor};
use super::upload::Destination;
use super::{DATASETS, commit};
use crate::machinery::ingested::Ingested;
use crate::machinery::publish::{self, Upload};
use crate::machinery::sort::Sorter;

/// This is the most jobs that a matrix of GitHub Actions may have.
const MAX_RANGES: u16 = 256;
/// Hosts have no address from 224.0.0.0 on, so the ranges divide what lies below.
const UNICAST_END: u64 = 224 << 24;

/// One of `count` equal ranges of IPv4 addresses. The last also has all IPv6 addresses and CNAME records.
#[derive(Clone, Copy, Debug)]
pub(super) struct AddressRange {
    pub(super) number: u16,
    pub(super) count: u16,
}

/// The pack that one machine made of its range.
struct StoredRange {
    range: AddressRange,
    tag: Tag,
    manifest: Manifest,
}

/// One of the times that a range was stored. They count from 1.
struct RangeRun {
    number: u64,
    tag: Tag,
    manifest: Manifest,
}

impl AddressRange {
    pub(super) fn check(self) -> Result<()> {
        let Self { number, count } = self;
        if number >= count || count > MAX_RANGES {
            let cause = format_args!(
                "there is no range {number} of {count}: they count from 0, and are 1 to 256"
            );
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn contains(self, address: IpAddr) -> bool {
        let IpAddr::V4(address) = address else { return self.is_last() };
        let count = u64::from(self.count);
        let number = u64::from(address.to_bits()) * count / UNICAST_END;
        number.min(count - 1) == u64::from(self.number)
    }

    /// Whether the range has a part of `dataset`.
    pub(super) fn has(self, dataset: Dataset) -> bool {
        dataset == Dataset::RevPairs || self.is_last()
    }

    fn is_last(self) -> bool {
        self.number == self.count - 1
    }

    /// Says in `error` which range it is about.
    fn blame(self, error: Error) -> Error {
        error.context(format_args!("range {} of {}", self.number, self.count))
    }

    /// A hash of all that two runs must have in common to be runs of the same range.
    fn id<S>(self, writer: &MonthWriter<'_, S>, dataset: Dataset) -> Sha256 {
        let Self { number, count } = self;
        let source = &writer.settings.source;
        let month = writer.settings.month;
        let list = writer.suffix_list.sha256();
        Sha256::of(format!("{dataset} {source} {month} {list} {number} {count}").as_bytes())
    }
}

/// Stores one range of one dataset in `scratch`, and returns the number of its pairs. `input` is a hash of
/// the files that were read.
pub(super) fn store<S: WritableStore>(
    writer: &MonthWriter<'_, S>,
    scratch: &impl WritableStore,
    range: AddressRange,
    dataset: Dataset,
    pairs: Sorter,
    input: Sha256,
    raw_files: &[Dump],
) -> Result<u64> {
    let destination = Destination::new(scratch, Package::State);
    // The pack is read once and then compressed again, so speed matters more than size.
    let pack = writer.write_pack(&destination, dataset, Compression::Fast, |out| {
        pairs.try_for_each(|row| out.push(row))
    })?;
    let id = range.id(writer, dataset);
    let manifest = pack
        .describe(Manifest::builder(Kind::Pack, writer.settings.month.span().end()))
        .annotation("range", id)
        .annotation("input", input);
    let manifest = month::list_raw_files(&destination, manifest, raw_files.to_vec())?.build()?;

    let scratch_writer = wait(scratch.writer())?;
    let last = last_run(scratch, id)?;
    if last.as_ref().is_none_or(|last| last.manifest != manifest) {
        let tag = tag_of_run(id, last.map_or(1, |last| last.number + 1))?;
        wait(publish::put(
            &scratch_writer,
            Upload::new(Package::State, tag, manifest, Vec::new()),
        ))?;
    }
    Ok(pack.head().records())
}

/// Commits the month that the `count` ranges in `scratch` make up.
pub(super) fn assemble<S: WritableStore>(
    writer: &MonthWriter<'_, S>,
    count: u16,
    scratch: &impl Store,
) -> Result<Ingested> {
    AddressRange { number: 0, count }.check()?;
    let ranges = (0..count).map(|number| AddressRange { number, count });
    let mut pairs = Vec::new();
    let mut raw_files = Vec::new();
    let mut first_input = None;
    for dataset in DATASETS {
        let mut with_pairs = Vec::new();
        for range in ranges.clone().filter(|range| range.has(dataset)) {
            let id = range.id(writer, dataset);
            let stored =
                StoredRange::find(scratch, range, id).map_err(|error| range.blame(error))?;

            let input = stored.manifest.annotation("input").map(String::from);
            if *first_input.get_or_insert_with(|| input.clone()) != input {
                let error = Error::new(ErrorKind::Conflict, "it read other files than range 0");
                return Err(range.blame(error));
            }
            let listing = wait(fetch::listing(scratch, Package::State, &stored.manifest))?;
            raw_files.extend(listing.dumps);
            if stored.manifest.count()? > 0 {
                with_pairs.push(stored);
            }
        }
        if !with_pairs.is_empty() {
            let read_all = move |visit: Visitor<'_>| {
                for stored in &with_pairs {
                    stored.read(scratch, visit).map_err(|error| stored.range.blame(error))?;
                }
                Ok(())
            };
            pairs.push((dataset, NewPairs::Stored(Box::new(read_all))));
        }
    }
    commit::run(writer, pairs, &raw_files)
}

impl StoredRange {
    /// Finds the last run of `range`, which has this `id`.
    fn find(scratch: &impl Store, range: AddressRange, id: Sha256) -> Result<Self> {
        let Some(RangeRun { tag, manifest, .. }) = last_run(scratch, id)? else {
            let cause = "it has not been run for this source, month and suffix list";
            return Err(Error::new(ErrorKind::NotFound, cause));
        };
        if manifest.annotation("range").and_then(|text| text.parse().ok()) != Some(id) {
            return Err(Error::new(ErrorKind::Corrupt, "another range is stored in its place"));
        }
        Ok(Self { range, tag, manifest })
    }

    /// Verifies the pack, and shows `visit` its rows.
    fn read(&self, scratch: &impl Store, visit: Visitor<'_>) -> Result<()> {
        let layers = self.manifest.pack_layers()?;
        let pack = StoredPack::new(&self.tag, scratch, Package::State, layers);
        wait(Verifier::new().manifest(&self.manifest).verify(pack.clone(), None))?
            .ensure_sound()?;
        month::read_rows(pack, &mut |row: Row<'_>| match row.pair() {
            Some(Pair::Address { address, .. }) if !self.range.contains(address) => {
                Err(Error::new(ErrorKind::Corrupt, "it has addresses of another range"))
            }
            _ => visit(row),
        })
    }
}

/// The last run of the range `id`, if it has any. A range is run again when its month is republished.
fn last_run(scratch: &impl Store, id: Sha256) -> Result<Option<RangeRun>> {
    let mut last = None;
    let mut number = 1;
    loop {
        let tag = tag_of_run(id, number)?;
        match wait(fetch::manifest(scratch, Package::State, tag.clone().into()))? {
            Some(manifest) => last = Some(RangeRun { number, tag, manifest }),
            None => return Ok(last),
        }
        number += 1;
    }
}

fn tag_of_run(id: Sha256, number: u64) -> Result<Tag> {
    format!("range-{id}.{number}").parse()
}
