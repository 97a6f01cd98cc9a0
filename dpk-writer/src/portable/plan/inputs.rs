//! The layer `inputs.json`, in which a tier pack lists what it was built from.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;

use dpk::root::Entry;
use dpk::source::SourceId;
use dpk::{Bytes, Dataset, Day, Error, ErrorKind, Quoted, Result, Sha256};
use serde_json::value::RawValue;

const FORMAT: &str = "domains.inputs.v1";

/// What a pack holds for one day, in enough detail to tell when that has changed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct DayContents {
    /// The sources with data on that day.
    pub(crate) sources: BTreeSet<SourceId>,
    /// In `names` and `domains`, this is the XOR of the manifest digests of the day's segments, which is
    /// the same however they are grouped. In a feed, it is a hash of all that the day's rows depend on.
    pub(crate) stamp: Sha256,
}

/// The days on which a pack has data.
pub(crate) type Days = BTreeMap<Day, DayContents>;

/// The contents of `inputs.json`. Its fields are written in this order.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Inputs<P = Entry> {
    /// The dataset of `packs`, which is the pack's own for a merge and its ledger for a join.
    pub(crate) dataset: Dataset,
    pub(crate) days: Days,
    /// Whether some pack below this one has no `inputs.json`, because another writer built it.
    pub(crate) foreign: bool,
    format: String,
    /// The root entries of the inputs.
    pub(crate) packs: Vec<P>,
}

impl Inputs {
    pub(crate) const TITLE: &str = "inputs.json";
    pub(crate) const MAX_BYTES: u64 = 16 << 20;

    pub(crate) fn new(dataset: Dataset, days: Days, foreign: bool, packs: Vec<Entry>) -> Self {
        Self { dataset, days, foreign, format: FORMAT.into(), packs }
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        // An entry can only be parsed once its dataset is known, so the entries are first left as JSON.
        let raw: Inputs<Box<RawValue>> = serde_json::from_slice(bytes).map_err(corrupt)?;
        if raw.format != FORMAT {
            let cause = format_args!("{}: unknown format {}", Self::TITLE, Quoted(&raw.format));
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        let mut packs = Vec::new();
        for json in &raw.packs {
            packs.push(Entry::parse(json.get().as_bytes(), raw.dataset).map_err(corrupt)?);
        }
        Ok(Self::new(raw.dataset, raw.days, raw.foreign, packs))
    }

    pub(crate) fn to_bytes(&self) -> Result<Bytes> {
        let mut bytes = serde_json::to_vec(self).map_err(corrupt)?;
        bytes.push(b'\n');
        Ok(bytes.into())
    }
}

/// Returns the days that a merge would have, given the days of each of its inputs.
pub(super) fn combine_days<'a>(days_of_inputs: impl IntoIterator<Item = &'a Days>) -> Days {
    let mut combined = Days::new();
    for (day, contents) in days_of_inputs.into_iter().flatten() {
        if let Some(so_far) = combined.get_mut(day) {
            so_far.sources.extend(contents.sources.iter().cloned());
            so_far.stamp = xor(so_far.stamp, contents.stamp);
        } else {
            combined.insert(*day, contents.clone());
        }
    }
    combined
}

fn xor(a: Sha256, b: Sha256) -> Sha256 {
    Sha256::from_bytes(core::array::from_fn(|index| a.as_bytes()[index] ^ b.as_bytes()[index]))
}

fn corrupt(cause: impl Display) -> Error {
    Error::new(ErrorKind::Corrupt, cause).context(Inputs::TITLE)
}
