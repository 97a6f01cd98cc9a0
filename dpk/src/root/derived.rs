//! The fields of a root that follow from its entries.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;

use super::{Entry, Root, listed_dataset};
use crate::json::{Json, Object};
use crate::source::SourceId;
use crate::{Error, Quoted, Result, RootFault, Sha256, Timestamp};

/// The size of a dataset.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
/// The size of a dataset, in packs and records.
pub struct Counts {
    packs: u64,
    records: u64,
}

impl Counts {
    pub(super) fn of(entries: &[Entry]) -> Self {
        let records = entries.iter().map(Entry::count).fold(0, u64::saturating_add);
        Self { packs: entries.len() as u64, records }
    }

    fn read(json: Json<'_>) -> Result<Self> {
        let counts = json.object()?;
        counts.allow_only(|name| matches!(name, "packs" | "records"))?;
        let packs = counts.field("packs", Json::whole_number)?;
        Ok(Self { packs, records: counts.field("records", Json::whole_number)? })
    }

    /// Returns the number of live packs.
    pub fn packs(&self) -> u64 {
        self.packs
    }

    /// Returns the sum of the live packs' records. A key that is in two packs counts twice.
    pub fn records(&self) -> u64 {
        self.records
    }
}

/// The fields that follow from all datasets together. A reader that skips a dataset must take them
/// on trust.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Derived {
    pub(super) as_of: Option<Timestamp>,
    pub(super) psl_live: Vec<Sha256>,
    pub(super) through: BTreeMap<SourceId, Timestamp>,
}

impl Derived {
    pub(super) fn of<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut lists = BTreeSet::new();
        let mut through = BTreeMap::<SourceId, Timestamp>::new();
        for entry in entries {
            lists.insert(entry.psl());
            let end = entry.span().end();
            for source in entry.sources() {
                let latest = through.entry(source.clone()).or_insert(end);
                *latest = end.max(*latest);
            }
        }
        let as_of = through.values().copied().max();
        Self { as_of, psl_live: lists.into_iter().collect(), through }
    }
}

/// Checks what `document` states against the entries of `root`, which was read from it.
pub(super) fn check(root: &Root, document: &Object<'_>, skipped_a_dataset: bool) -> Result<()> {
    let is_compared = |name: &str| !skipped_a_dataset || listed_dataset(name).is_some();
    document.field("corpus_since", |stated| {
        let since = root.per_dataset(|dataset| root.corpus_since(dataset));
        check_same_map(&read_map(stated, is_compared, |time| time.time().map(Some))?, &since)
    })?;
    document.field("counts", |stated| {
        let counts = root.per_dataset(|dataset| root.counts(dataset));
        check_same_map(&read_map(stated, is_compared, Counts::read)?, &counts)
    })?;
    if skipped_a_dataset {
        return Ok(());
    }
    let stated = &root.derived;
    let derived = Derived::of(root.datasets.values().flatten());
    check_same("as_of", &stated.as_of, &derived.as_of)?;
    check_same("psl_live", &stated.psl_live, &derived.psl_live)?;
    check_same_map(&stated.through, &derived.through).map_err(|error| error.context("through"))
}

fn read_map<T>(
    json: Json<'_>,
    is_wanted: impl Fn(&str) -> bool,
    read: impl Fn(Json<'_>) -> Result<T>,
) -> Result<BTreeMap<String, T>> {
    let mut map = BTreeMap::new();
    for (key, value) in json.object()?.by_name() {
        if is_wanted(key) {
            let value = read(value).map_err(|error| error.context(Quoted(key)))?;
            map.insert(key.into(), value);
        }
    }
    Ok(map)
}

fn check_same_map<A, B, T>(stated: &BTreeMap<A, T>, derived: &BTreeMap<B, T>) -> Result<()>
where
    A: Ord + core::borrow::Borrow<str>,
    B: Ord + core::borrow::Borrow<str>,
    T: PartialEq + serde::Serialize,
{
    (stated.keys().map(A::borrow).chain(derived.keys().map(B::borrow)))
        .try_for_each(|key: &str| check_same(Quoted(key), &stated.get(key), &derived.get(key)))
}

fn check_same<T: PartialEq + serde::Serialize>(
    place: impl Display,
    stated: &T,
    derived: &T,
) -> Result<()> {
    if stated == derived {
        return Ok(());
    }
    let show = |value| {
        let text = serde_json::to_string(value).unwrap_or_default();
        text.get(..200).map_or_else(|| text.clone(), |start| alloc::format!("{start}..."))
    };
    Err(Error::new(
        RootFault::Derived,
        format_args!(
            "{place}: the root says {}, but its packs give {}",
            show(stated),
            show(derived)
        ),
    ))
}
