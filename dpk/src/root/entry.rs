//! A root's entry for one pack.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt::{self, Display};

use super::{Mode, parse};
use crate::json::{Json, OrFault};
use crate::pack::PackLayers;
use crate::record::Pair;
use crate::source::SourceId;
use crate::store::Package;
use crate::{Dataset, Digest, Error, Result, RootFault, Sha256, Span, Tag, Tier, Timestamp};

const MAX_PARTS: usize = 65_535;

/// A root's description of one live pack. It has all that a reader needs to open the pack, or to
/// know that it need not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub(super) package: Package,
    pub(super) tag: Tag,
    pub(super) tier: Tier,
    pub(super) span: Span,
    pub(super) manifest: Digest,
    pub(super) identity: Sha256,
    pub(super) bytes: u64,
    pub(super) layers: PackLayers,
    pub(super) time_copy: Option<PackLayers>,
    pub(super) count: u64,
    pub(super) key_bounds: Option<[Box<[u8]>; 2]>,
    /// Whether the bounds are written in hex, as those of pairs are.
    pub(super) has_hex_bounds: bool,
    pub(super) sources: Vec<SourceId>,
    pub(super) psl: Sha256,
    pub(super) quarantined: bool,
}

impl Entry {
    /// What precedes the package in `repo`, in every store, so that a copy needs no rewriting.
    pub(super) const NAMESPACE: &str = "pkgforge-dev/domains.pkgforge.dev/";

    /// Reads one entry of `dataset` from the JSON that it serialises to, in [`Mode::Writer`].
    ///
    /// # Errors
    ///
    /// [`Schema`](RootFault::Schema) or [`Pack`](RootFault::Pack), as in a root.
    pub fn parse(bytes: &[u8], dataset: Dataset) -> Result<Self> {
        parse::entry(Json::parse(bytes).or_fault(RootFault::Schema)?, dataset, Mode::Writer)
    }

    /// Returns the package that holds the pack, in the store that holds the root.
    pub fn package(&self) -> Package {
        self.package
    }

    /// Returns the pack's tag in its package.
    pub fn tag(&self) -> &Tag {
        &self.tag
    }

    /// Returns how far the pack has been merged.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Returns the time that the pack covers.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Returns the digest of the pack's manifest.
    pub fn manifest(&self) -> Digest {
        self.manifest
    }

    /// Returns the hash of the pack's blocks before compression.
    pub fn identity(&self) -> Sha256 {
        self.identity
    }

    /// Returns the size of the pack's index and parts, without any time copy.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Returns the blobs of the pack's index and parts.
    pub fn layers(&self) -> &PackLayers {
        &self.layers
    }

    /// Returns the blobs of the same rows in time order, which only a feed can have.
    pub fn time_copy(&self) -> Option<&PackLayers> {
        self.time_copy.as_ref()
    }

    /// Returns the number of records in the pack.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Returns the pack's first and last key, unless it is empty.
    pub fn key_bounds(&self) -> Option<(&[u8], &[u8])> {
        self.key_bounds.as_ref().map(|[min, max]| (&**min, &**max))
    }

    /// Returns the sources that the pack was built from. There is at least one, and they are
    /// sorted.
    pub fn sources(&self) -> &[SourceId] {
        &self.sources
    }

    /// Returns the hash of the Public Suffix List under which the pack was built.
    pub fn psl(&self) -> Sha256 {
        self.psl
    }

    /// Returns whether the pack is a segment of unusual volume, whose names are served but never as
    /// new.
    pub fn is_quarantined(&self) -> bool {
        self.quarantined
    }

    /// Returns what a dataset's entries are sorted by. The format puts `repo` before `tag`, but
    /// within a dataset the tier decides the repository.
    pub(super) fn order(&self) -> (Timestamp, Reverse<Tier>, &Tag) {
        (self.span.start(), Reverse(self.tier), &self.tag)
    }

    /// Checks that the fields agree with each other and with `dataset`.
    pub(super) fn check(&self, dataset: Dataset, mode: Mode) -> Result<()> {
        let package = package_of(dataset, self.tier)?;
        ensure(self.package == package, format_args!("repo: it must end in /{package}"))?;
        ensure(!self.sources.is_empty(), "sources: there is none")?;
        ensure(
            self.tier == Tier::Month || !dataset.is_pairs(),
            format_args!("tier: {dataset} has only months"),
        )?;
        let is_segment = self.tier == Tier::Segment;
        ensure(is_segment || !self.quarantined, "quarantine: only a segment can have it")?;
        if !is_segment {
            self.check_unit(dataset)?;
        }
        check_layers(&self.layers, 1, 1)?;
        let bytes = self.bytes;
        let sum = self.layers.bytes();
        ensure(bytes == sum, format_args!("pack: bytes is {bytes}, but idx and parts have {sum}"))?;
        self.check_time_copy(dataset, mode).map_err(|error| error.context("time"))?;
        self.check_key_bounds(dataset)
    }

    /// Checks that a tier pack covers exactly one unit of its tier, and has that unit's tag.
    fn check_unit(&self, dataset: Dataset) -> Result<()> {
        let Self { tier, span, .. } = *self;
        let is_unit = tier.unit(span.start()) == Some(span);
        ensure(is_unit, format_args!("span: {span} is not a unit of tier {tier}"))?;
        let first = Tag::tier(dataset, tier, span.start()).or_fault(RootFault::Pack)?;
        let is_its_tag = self.tag.rebuild(1).is_ok_and(|tag| tag == first);
        ensure(is_its_tag, format_args!("tag: it must be {first}, with or without -rN"))
    }

    fn check_time_copy(&self, dataset: Dataset, mode: Mode) -> Result<()> {
        let is_feed = dataset.time_copy().is_some();
        let Some(copy) = &self.time_copy else {
            // A reader accepts a missing copy, so that only the reads of this pack fail.
            let needs_one = is_feed && self.tier >= Tier::Day && self.count > 0;
            return ensure(!needs_one || mode == Mode::Reader, "a feed of a day or more needs one");
        };
        ensure(is_feed, format_args!("{dataset} has no time copy"))?;
        check_layers(copy, 64, 16)
    }

    fn check_key_bounds(&self, dataset: Dataset) -> Result<()> {
        let Some((min, max)) = self.key_bounds() else {
            return ensure(self.count == 0, "key_min and key_max are null, but count is not 0");
        };
        ensure(self.count > 0, "count is 0, but key_min and key_max are not null")?;
        let is_name_byte =
            |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.' | b'-');
        let is_name = |key: &[u8]| (1..=253).contains(&key.len()) && key.iter().all(is_name_byte);
        for (field, key) in [("key_min", min), ("key_max", max)] {
            let is_key = match dataset {
                Dataset::Rev => {
                    (1..=65_535).contains(&String::from_utf8_lossy(key).encode_utf16().count())
                }
                _ if dataset.is_pairs() => {
                    Pair::from_key(dataset, key).is_some_and(|pair| is_name(pair.name()))
                }
                _ => is_name(key),
            };
            let key = crate::Quoted(key);
            ensure(is_key, format_args!("{field}: {key} is not a key of {dataset}"))?;
        }
        ensure(min <= max, "key_min is above key_max")
    }
}

/// Returns where packs of `dataset` and `tier` are kept.
pub(super) fn package_of(dataset: Dataset, tier: Tier) -> Result<Package> {
    match dataset {
        Dataset::FeedByTime | Dataset::NewNameByTime => Err(Error::new(
            RootFault::Pack,
            format_args!("{dataset} is a time copy, which a root lists with its feed"),
        )),
        _ if tier == Tier::Segment => Ok(Package::Obs),
        Dataset::Names | Dataset::Domains => Ok(Package::Names),
        Dataset::Feed | Dataset::NewName => Ok(Package::Feed),
        Dataset::Rev | Dataset::RevPairs | Dataset::CnamePairs => Ok(Package::Rev),
    }
}

fn check_layers(layers: &PackLayers, min_idx: u64, min_part: u64) -> Result<()> {
    let parts = layers.parts();
    ensure(layers.index().size() >= min_idx, format_args!("idx: its size is under {min_idx}"))?;
    ensure((1..=MAX_PARTS).contains(&parts.len()), "parts: there must be 1 to 65,535")?;
    for (index, part) in parts.iter().enumerate() {
        ensure(
            part.size() >= min_part,
            format_args!("parts: item {index}: its size is under {min_part}"),
        )?;
    }
    Ok(())
}

pub(super) fn ensure(holds: bool, otherwise: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(RootFault::Pack, otherwise)) }
}

/// Names an entry in a message, as in `names[3] (names-d-20261026)`.
pub(super) struct EntryLabel<'a> {
    pub(super) dataset: Dataset,
    pub(super) index: usize,
    /// This is `None` for an entry whose tag cannot be read.
    pub(super) tag: Option<&'a Tag>,
}

impl Display for EntryLabel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dataset, index, tag } = self;
        write!(f, "{dataset}[{index}]")?;
        tag.map_or(Ok(()), |tag| write!(f, " ({tag})"))
    }
}

impl serde::Serialize for Entry {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;

        #[derive(serde::Serialize)]
        struct Pack {
            sha256: Sha256,
            bytes: u64,
        }
        let text = |key| {
            if self.has_hex_bounds { hex::encode(key).into() } else { String::from_utf8_lossy(key) }
        };
        let (key_min, key_max) = self.key_bounds().map(|(min, max)| (text(min), text(max))).unzip();

        let mut entry = serializer.serialize_map(None)?;
        entry.serialize_entry("repo", &format_args!("{}{}", Self::NAMESPACE, self.package))?;
        entry.serialize_entry("tag", &self.tag)?;
        entry.serialize_entry("tier", &self.tier)?;
        entry.serialize_entry("span", &self.span)?;
        entry.serialize_entry("manifest", &self.manifest)?;
        entry.serialize_entry("pack", &Pack { sha256: self.identity, bytes: self.bytes })?;
        entry.serialize_entry("idx", &self.layers.index())?;
        entry.serialize_entry("parts", self.layers.parts())?;
        if let Some(copy) = &self.time_copy {
            entry.serialize_entry("time", copy)?;
        }
        entry.serialize_entry("count", &self.count)?;
        entry.serialize_entry("key_min", &key_min)?;
        entry.serialize_entry("key_max", &key_max)?;
        entry.serialize_entry("sources", &self.sources)?;
        entry.serialize_entry("psl", &self.psl)?;
        if self.quarantined {
            entry.serialize_entry("quarantine", &true)?;
        }
        entry.end()
    }
}
