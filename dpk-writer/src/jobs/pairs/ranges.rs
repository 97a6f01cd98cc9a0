//! A month on many machines: each sorts one range of addresses, and one joins them up.

use alloc::boxed::Box;
use alloc::format;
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

use super::month::{self, Fresh, MonthWriter, Visit};
use super::{DATASETS, commit};
use crate::Ingested;
use crate::Sorter;
use crate::machinery::publish::{self, Upload};

/// The most jobs that a matrix of GitHub Actions may have.
const MAX_RANGES: u16 = 256;
/// Hosts have no address from 224.0.0.0 on.
const UNICAST_END: u64 = 224 << 24;

/// One of some equal ranges of addresses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub(super) number: u16,
    count: u16,
}

impl Share {
    pub(super) fn new(number: u16, count: u16) -> Result<Self> {
        if number >= count || count > MAX_RANGES {
            let cause = format_args!(
                "there is no range {number} of {count}: they count from 0, and are 1 to 256"
            );
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        Ok(Self { number, count })
    }

    #[inline]
    pub(super) fn place_of(address: IpAddr) -> u32 {
        if let IpAddr::V4(address) = address { address.to_bits() } else { u32::MAX }
    }

    #[inline]
    pub(super) fn holds(self, place: u32) -> bool {
        let count = u64::from(self.count);
        (u64::from(place) * count / UNICAST_END).min(count - 1) == u64::from(self.number)
    }

    pub(super) fn has(self, dataset: Dataset) -> bool {
        dataset == Dataset::RevPairs || self.holds(u32::MAX)
    }
}

/// Stores one range of one dataset. `input` is a hash of the files that were read.
pub(super) fn store<S: WritableStore>(
    writer: &MonthWriter<'_, S>,
    scratch: &impl WritableStore,
    (share, dataset): (Share, Dataset),
    sorter: Sorter,
    (input, raw): (Sha256, &[Dump]),
) -> Result<u64> {
    // It is read once and compressed again.
    let place = (scratch, Package::State);
    let pack = writer.write(place, (dataset, Compression::Fast), |out| {
        sorter.try_for_each(|row| out.push(row))
    })?;
    let manifest = (pack
        .describe(Manifest::builder(Kind::Pack, writer.settings.month.span().end())))
    .annotation("range", id(writer, share, dataset))
    .annotation("input", input);
    let manifest = writer.list_raw(place, manifest, raw.into())?.build()?;
    wait(async {
        let lock = scratch.writer().await?;
        let (free_tag, last) = last_run(scratch, id(writer, share, dataset)).await?;
        if last.is_none_or(|(_, last)| last != manifest) {
            publish::put_all(
                &lock,
                [Upload::new(Package::State, free_tag, manifest, Vec::new())].into(),
            )
            .await?;
        }
        Ok(pack.head().records())
    })
}

pub(super) fn assemble<S: WritableStore>(
    writer: &MonthWriter<'_, S>,
    count: u16,
    scratch: &impl Store,
) -> Result<Ingested> {
    let shares =
        (0..count.max(1)).map(|number| Share::new(number, count)).collect::<Result<Vec<_>>>()?;
    let mut fresh = Vec::new();
    let mut raw = Vec::new();
    let mut first_input = None;
    for dataset in DATASETS {
        let mut runs = Vec::new();
        for &share in shares.iter().filter(|share| share.has(dataset)) {
            let (tag, manifest) =
                wait(find(scratch, id(writer, share, dataset))).map_err(blame(share))?;
            let input = manifest.annotation("input").map(alloc::string::String::from);
            if *first_input.get_or_insert_with(|| input.clone()) != input {
                return Err(blame(share)(Error::new(
                    ErrorKind::Conflict,
                    "it read other files than range 0",
                )));
            }
            raw.extend(wait(fetch::listing(scratch, Package::State, &manifest))?.dumps);
            runs.extend((manifest.count()? > 0).then_some((share, tag, manifest)));
        }
        if !runs.is_empty() {
            let read_all = move |visit: Visit<'_>| {
                runs.iter().try_for_each(|run| read(scratch, run, visit).map_err(blame(run.0)))
            };
            fresh.push((dataset, Fresh::Stored(Box::new(read_all))));
        }
    }
    commit::run(writer, fresh, &raw)
}

fn read(
    scratch: &impl Store,
    (share, tag, manifest): &(Share, Tag, Manifest),
    visit: Visit<'_>,
) -> Result<()> {
    let source = StoredPack::new(tag, scratch, Package::State, manifest.pack_layers()?);
    wait(Verifier::new().manifest(manifest).verify(source.clone(), None))?.ensure_sound()?;
    month::read(source, &mut |row: Row<'_>| match row.pair() {
        Some(Pair::Address { address, .. }) if !share.holds(Share::place_of(address)) => {
            Err(Error::new(ErrorKind::Corrupt, "it has addresses of another range"))
        }
        _ => visit(row),
    })
}

fn id<S>(writer: &MonthWriter<'_, S>, Share { number, count }: Share, dataset: Dataset) -> Sha256 {
    let source = &writer.settings.source;
    let month = writer.settings.month;
    let list = writer.suffix_list.sha256();
    Sha256::of(format!("{dataset} {source} {month} {list} {number} {count}").as_bytes())
}

/// The next free tag of a range, and its last run. One is run again when a month is republished.
async fn last_run(scratch: &impl Store, id: Sha256) -> Result<(Tag, Option<(Tag, Manifest)>)> {
    let mut last = None;
    let mut run = 1_u64;
    loop {
        let tag: Tag = format!("range-{id}.{run}").parse()?;
        match fetch::manifest(scratch, Package::State, tag.clone().into()).await? {
            Some(manifest) => (last, run) = (Some((tag, manifest)), run + 1),
            None => return Ok((tag, last)),
        }
    }
}

async fn find(scratch: &impl Store, id: Sha256) -> Result<(Tag, Manifest)> {
    let not_run = || {
        Error::new(
            ErrorKind::NotFound,
            "it has not been run for this source, month and suffix list",
        )
    };
    let (tag, manifest) = last_run(scratch, id).await?.1.ok_or_else(not_run)?;
    if manifest.annotation("range").and_then(|it| it.parse().ok()) != Some(id) {
        return Err(Error::new(ErrorKind::Corrupt, "another range is stored in its place"));
    }
    Ok((tag, manifest))
}

fn blame(Share { number, count }: Share) -> impl Fn(Error) -> Error {
    move |error| error.context(format_args!("range {number} of {count}"))
}
