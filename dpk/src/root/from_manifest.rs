//! Making a root's entry from a pack's manifest and the head of its index.

use super::Mode;
use super::entry::{Entry, ensure, package_of};
use crate::json::OrFault;
use crate::manifest::{Kind, Manifest};
use crate::pack::{Head, PackLayers};
use crate::{Blob, Dataset, Error, Result, RootFault, Tag, Tier};

impl Entry {
    /// Returns the dataset and the entry of the pack that is stored under `tag`.
    ///
    /// They are made from the pack's manifest and the `head` of its index. A pack with a time copy
    /// also needs `time_head`, the head of that copy's index.
    ///
    /// # Errors
    ///
    /// [`Pack`](RootFault::Pack) if they disagree, or the entry would not be valid.
    pub fn from_manifest(
        tag: Tag,
        manifest: &[u8],
        head: &Head,
        time_head: Option<&Head>,
    ) -> Result<(Dataset, Self)> {
        Manifest::parse(manifest)
            .and_then(|manifest| entry_of(tag.clone(), &manifest, head, time_head))
            .or_fault(RootFault::Pack)
            .map_err(|error| error.context(tag))
    }
}

fn entry_of(
    tag: Tag,
    manifest: &Manifest,
    head: &Head,
    time_head: Option<&Head>,
) -> Result<(Dataset, Entry)> {
    let dataset = manifest.dataset()?;
    let tier = manifest.tier()?;
    let span = manifest.span()?;
    let kind = if tier == Tier::Segment { Kind::Segment } else { Kind::Pack };
    ensure(manifest.kind() == kind, format_args!("tier {tier} needs a manifest of kind {kind}"))?;

    let count = manifest.count()?;
    let indexed = head.dataset();
    ensure(dataset == indexed, format_args!("dataset is {dataset}, but the index says {indexed}"))?;
    let records = head.records();
    ensure(count == records, format_args!("count is {count}, but the index says {records}"))?;
    let layers = manifest.pack_layers()?;
    check_part_sizes(&layers, head)?;

    let time_copy = manifest.time_copy_layers()?;
    let time_copy_checked = match (&time_copy, time_head) {
        (None, None) => Ok(()),
        (Some(copy), Some(time_head)) => check_part_sizes(copy, time_head)
            .and_then(|()| time_head.check_time_copy_of(head, span)),
        (Some(_), None) => Err(Error::new(RootFault::Pack, "the head of its index is needed")),
        (None, Some(_)) => Err(Error::new(RootFault::Pack, "the manifest has none")),
    };
    time_copy_checked.map_err(|error| error.context("time copy"))?;

    let entry = Entry {
        package: package_of(dataset, tier)?,
        tag,
        tier,
        span,
        manifest: manifest.digest(),
        identity: manifest.identity()?,
        bytes: manifest.bytes()?,
        layers,
        time_copy,
        count,
        key_bounds: head.key_bounds().map(|(min, max)| [min.into(), max.into()]),
        has_hex_bounds: dataset.is_pairs(),
        sources: manifest.sources()?,
        psl: manifest.psl()?,
        quarantined: manifest.is_quarantined()?,
    };
    entry.check(dataset, Mode::Writer)?;
    Ok((dataset, entry))
}

fn check_part_sizes(layers: &PackLayers, head: &Head) -> Result<()> {
    let listed = layers.parts().len();
    let indexed = head.part_sizes().len();
    ensure(listed == indexed, format_args!("{listed} parts, but the index has {indexed}"))?;
    let sizes = layers.parts().iter().map(Blob::size).zip(head.part_sizes());
    for (number, (listed, indexed)) in sizes.enumerate() {
        let otherwise =
            format_args!("part {number} has {listed} bytes, but the index says {indexed}");
        ensure(listed == indexed, otherwise)?;
    }
    Ok(())
}
