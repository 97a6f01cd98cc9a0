//! The description of a split, which the machines share as JSON.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::Bound;

use dpk::{Digest, Error, ErrorKind, KeyRange, Quoted, Result, Sha256, Tag, Timestamp};

use crate::portable::plan::Policy;

const FORMAT: &str = "domains.split.v1";

/// The large packs of one compaction, cut into ranges of keys that can be built on different machines.
///
/// It can be serialised, so that those machines can share it.
///
/// ```
/// use dpk_writer::{Compaction, MemoryStore};
///
/// # use dpk_writer::{FolderStore, Mirror, reader::blocking::Corpus};
/// # let store = MemoryStore::default();
/// # let folder = "tests/fixtures/corpus";
/// # Mirror::new().copy(Corpus::open(FolderStore::new(folder))?.as_async(), &store)?;
/// # let now: dpk::Timestamp = "2026-10-28T06:00:00Z".parse()?;
/// let compaction = Compaction::new().now(now);
/// let scratch = MemoryStore::default();
/// let split = compaction.split(&store, 512 << 20)?;
/// for range in 0..split.ranges() {
///     compaction.run_range(&store, &split, range, &scratch)?; // Each on its own machine.
/// }
/// assert!(compaction.assemble(&store, &split, &scratch)?.changed);
/// # Ok::<(), dpk_writer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Split {
    format: String,
    /// The root that was planned on.
    pub(super) root: Digest,
    now: Timestamp,
    new_names: bool,
    pub(super) ranges: Vec<Range>,
}

/// One range of the keys of one pack.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Range {
    /// The tag of the pack's unit.
    pub(super) pack: Tag,
    /// A hash of all that the pack's rows depend on.
    pub(super) recipe: Sha256,
    /// The first key of the range. It is empty in a pack's first range.
    start: String,
    /// The first key after the range, or `None` in a pack's last range.
    end: Option<String>,
}

impl Split {
    /// Returns the number of ranges, which is at most 256. It is 0 if no pack is large enough to be cut.
    pub fn ranges(&self) -> usize {
        self.ranges.len()
    }

    /// Returns the tag of the pack that each range is a part of, in the order of the ranges' numbers.
    ///
    /// A scheduler can use these to name its jobs.
    ///
    /// ```
    /// # use dpk_writer::{Compaction, FolderStore};
    /// # let store = FolderStore::new("tests/fixtures/corpus");
    /// # let compaction = Compaction::new().now("2026-10-28T06:00:00Z".parse()?);
    /// let split = compaction.split(&store, 512 << 20)?;
    /// for (range, pack) in split.range_packs().enumerate() {
    ///     println!("Job {range} builds a part of {pack}.");
    /// }
    /// assert_eq!(split.range_packs().len(), split.ranges());
    /// # Ok::<(), dpk_writer::Error>(())
    /// ```
    pub fn range_packs(&self) -> impl ExactSizeIterator<Item = &Tag> {
        self.ranges.iter().map(|range| &range.pack)
    }

    pub(super) fn new(root: Digest, policy: &Policy, ranges: Vec<Range>) -> Self {
        Self { format: FORMAT.into(), root, now: policy.now, new_names: policy.new_names, ranges }
    }

    /// The policy under which the split was planned.
    pub(crate) fn policy(&self) -> Policy {
        Policy::at(self.now).new_names(self.new_names)
    }

    /// Checks a split that may have been read from a file: its format must be known, and the ranges of
    /// each pack must follow one another from the least key to the end.
    pub(super) fn validate(&self) -> Result<()> {
        if self.format != FORMAT {
            let cause = format_args!("the plan has the unknown format {}", Quoted(&self.format));
            return Err(invalid_split(cause));
        }
        for (number, range) in self.ranges.iter().enumerate() {
            let is_of_same_pack = |other: &Range| other.recipe == range.recipe;
            let previous = self.ranges[..number].iter().rfind(|other| is_of_same_pack(other));
            let is_last = !self.ranges[number + 1..].iter().any(is_of_same_pack);

            let starts_right = match previous {
                Some(previous) => previous.end.as_ref() == Some(&range.start),
                None => range.start.is_empty(),
            };
            let ends_right = range.end.is_none() == is_last;
            let has_keys = range.keys().contains(range.start.as_bytes());
            if !(starts_right && ends_right && has_keys) {
                let pack = &range.pack;
                let cause =
                    format_args!("the plan lacks or repeats a range of {pack}, at range {number}");
                return Err(invalid_split(cause));
            }
        }
        Ok(())
    }
}

impl Range {
    pub(super) fn new(pack: Tag, recipe: Sha256, keys: &KeyRange) -> Self {
        let to_text = |key: &[u8]| String::from_utf8_lossy(key).into_owned();
        Self { pack, recipe, start: to_text(keys.start()), end: keys.end().map(to_text) }
    }

    pub(super) fn keys(&self) -> KeyRange {
        let start = Bound::Included(&self.start);
        let end = self.end.as_ref().map_or(Bound::Unbounded, Bound::Excluded);
        KeyRange::new::<&String>((start, end))
    }

    /// A hash of all that the range's rows depend on.
    pub(super) fn id(&self) -> Sha256 {
        let end = self.end.as_deref().unwrap_or_default();
        Sha256::of(format!("{} {} {end}", self.recipe, self.start).as_bytes())
    }

    /// The tag under which the range's rows wait in the scratch store.
    pub(super) fn tag(&self) -> Result<Tag> {
        format!("range-{}", self.id()).parse()
    }
}

/// The error for a split that is not whole, or does not fit the store.
pub(super) fn invalid_split(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidInput, cause)
}
