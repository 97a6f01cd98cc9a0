//! `inputs.json`: what a tier pack was built from.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::source::SourceId;
use dpk::{Bytes, Dataset, Day, Error, ErrorKind, Result, Sha256};
use serde_json::value::RawValue;

const FORMAT: &str = "domains.inputs.v1";

/// Enough of one day's data to tell when it has changed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct DayNote {
    pub(crate) sources: BTreeSet<SourceId>,
    /// In `names` and `domains`, the XOR of the manifest digests of the day's segments, which is the
    /// same however they are grouped. In a feed, a hash of all that its rows depend on.
    pub(crate) stamp: Sha256,
}

pub(crate) type Days = BTreeMap<Day, DayNote>;

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Inputs<P = Entry> {
    /// That of `packs`.
    pub(crate) dataset: Dataset,
    pub(crate) days: Days,
    pub(crate) foreign: bool,
    format: String,
    pub(crate) packs: Vec<P>,
}

impl Inputs {
    pub(crate) const TITLE: &str = "inputs.json";
    pub(crate) const MAX_BYTES: u64 = 16 << 20;

    pub(crate) fn new(dataset: Dataset, days: Days, foreign: bool, packs: Vec<Entry>) -> Self {
        Self { dataset, days, foreign, format: FORMAT.into(), packs }
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let Inputs::<Box<RawValue>> { dataset, days, foreign, format, packs } =
            serde_json::from_slice(bytes).map_err(corrupt)?;
        if format != FORMAT {
            let cause = format_args!("{}: unknown format {}", Self::TITLE, dpk::Quoted(&format));
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        let packs = packs.iter().map(|entry| Entry::parse(entry.get().as_bytes(), dataset));
        Ok(Self::new(dataset, days, foreign, packs.collect::<Result<_>>().map_err(corrupt)?))
    }

    pub(crate) fn to_bytes(&self) -> Result<Bytes> {
        let mut bytes = serde_json::to_vec(self).map_err(corrupt)?;
        bytes.push(b'\n');
        Ok(bytes.into())
    }
}

/// The days of several packs as one.
pub(crate) fn merged<'a>(packs: impl IntoIterator<Item = &'a Days>) -> Days {
    let mut all = Days::new();
    for (day, note) in packs.into_iter().flatten() {
        let add = |sum: &mut DayNote| {
            sum.sources.extend(note.sources.iter().cloned());
            let a = sum.stamp.as_bytes();
            let b = note.stamp.as_bytes();
            sum.stamp = Sha256::from_bytes(core::array::from_fn(|at| a[at] ^ b[at]));
        };
        all.entry(*day).and_modify(add).or_insert_with(|| note.clone());
    }
    all
}

fn corrupt(cause: impl core::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, cause).context(Inputs::TITLE)
}
