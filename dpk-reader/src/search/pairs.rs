//! "What resolves to this address?" and "what points at this name?"

use alloc::vec::Vec;
use core::fmt::Debug;
use core::mem;
use core::net::IpAddr;

use dpk::record::Pair;
use dpk::{KeyRange, Month, Name, Network, Span};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::common::{is_under, is_under_any, key_after_subtree, sorted_keys};
use super::{Predicate, QueryBuilder, Resumable, Search};
use crate::QueryRow;
use crate::answer::{Alias, Resolution};
use crate::scan::DecodePair;

/// A search in one month's reverse DNS. The default finds every pair of the newest month.
///
/// A `PairSearch<Resolution>` finds the names of addresses, and a `PairSearch<Alias>` the names that
/// point at CNAME targets. Rows come in the order of the addresses or targets, and then of the names'
/// keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, bound = "")]
#[non_exhaustive]
pub struct PairSearch<R: PairRow> {
    /// The addresses or targets that are searched: an [`AddressScope`] or an [`AliasScope`].
    pub scope: R::Scope,
    /// The month. The default is the newest that the corpus has.
    pub month: Option<Month>,
    /// Unless it is empty, keeps the names at or below one of these domains or suffixes.
    pub under: Vec<Name>,
    /// The same as `under`. Where both are given, a name must pass both.
    pub suffixes: Vec<Name>,
}

impl<R: PairRow> Default for PairSearch<R> {
    fn default() -> Self {
        Self::of(R::Scope::default())
    }
}

/// The addresses that a [`PairSearch`] covers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AddressScope {
    /// Every address.
    #[default]
    All,
    /// One address, or a block of them.
    Network(Network),
}

/// The CNAME targets that a [`PairSearch`] covers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AliasScope {
    /// Every target.
    #[default]
    All,
    /// This target alone.
    Target(Name),
    /// This target, and every target below it.
    Under(Name),
}

/// The row of a [`PairSearch`]: a [`Resolution`] or an [`Alias`].
///
/// Only this crate implements it.
#[expect(private_bounds, reason = "the private traits seal this one")]
pub trait PairRow: QueryRow + DecodePair {
    /// What a search for such rows starts from.
    type Scope: Clone
        + Debug
        + Default
        + Eq
        + Serialize
        + DeserializeOwned
        + Send
        + Sync
        + PairScope;
}

impl PairRow for Resolution {
    type Scope = AddressScope;
}

impl PairRow for Alias {
    type Scope = AliasScope;
}

impl<R: PairRow> PairSearch<R> {
    /// A search of `scope` in the newest month.
    pub fn of(scope: R::Scope) -> Self {
        Self { scope, month: None, under: Vec::new(), suffixes: Vec::new() }
    }
}

impl<C, R: PairRow> QueryBuilder<C, PairSearch<R>> {
    /// Chooses the month. The default is the newest that the corpus has.
    pub fn month(mut self, month: Month) -> Self {
        self.search.month = Some(month);
        self
    }

    /// Keeps the names at or below `parent`, which may be a domain or a suffix. A second call keeps
    /// more.
    pub fn under(mut self, parent: &Name) -> Self {
        self.search.under.push(parent.clone());
        self
    }

    /// Of what [`under`](Self::under) keeps, keeps the names below `suffix`. A second call keeps more.
    pub fn suffix(mut self, suffix: &Name) -> Self {
        self.search.suffixes.push(suffix.clone());
        self
    }
}

/// A search made ready to test rows.
#[derive(Debug)]
pub(crate) struct PairFilter<R> {
    scope: ScopeKeys,
    predicate: Predicate<R>,
    parent_keys: Vec<Vec<u8>>,
    suffix_keys: Vec<Vec<u8>>,
}

impl<R: PairRow> PairFilter<R> {
    pub(crate) fn new(search: &PairSearch<R>, predicate: &Predicate<R>) -> Self {
        Self {
            scope: search.scope.keys(),
            predicate: predicate.clone(),
            parent_keys: sorted_keys(&search.under),
            suffix_keys: sorted_keys(&search.suffixes),
        }
    }

    /// One range with every key that is kept. A single address may have millions of names, so its
    /// range is narrowed to the names that can pass.
    pub(crate) fn key_range(&self) -> KeyRange {
        let parents =
            if self.parent_keys.is_empty() { &self.suffix_keys } else { &self.parent_keys };
        let past_last = parents.iter().map(|parent| key_after_subtree(parent)).max();
        match (self.scope.only_address, parents.first(), past_last) {
            (Some(address), Some(first), Some(past_last)) => {
                KeyRange::new(address_key(address, first)..address_key(address, &past_last))
            }
            _ => self.scope.range.clone(),
        }
    }

    pub(crate) fn keeps_pair(&self, pair: Pair<'_>) -> bool {
        if let Pair::Alias { target, .. } = pair
            && let Some(parent) = &self.scope.target_parent
            && !is_under(target, parent)
        {
            return false;
        }
        is_under_any(pair.name(), &self.parent_keys) && is_under_any(pair.name(), &self.suffix_keys)
    }

    pub(crate) fn keeps_row(&self, row: &R) -> bool {
        self.predicate.keeps(row)
    }
}

fn address_key(address: IpAddr, name: &[u8]) -> Vec<u8> {
    let mut key = Vec::new();
    Pair::Address { address, name }.write_key(&mut key);
    key
}

/// Where the pairs of a scope lie in a pack.
#[derive(Debug, Default)]
struct ScopeKeys {
    range: KeyRange,
    /// The scope's address, if it has only one.
    only_address: Option<IpAddr>,
    /// The key that targets must be at or below. The range alone would also let in `example-shop`
    /// for `example`.
    target_parent: Option<Vec<u8>>,
}

trait PairScope {
    fn keys(&self) -> ScopeKeys;
}

impl PairScope for AddressScope {
    fn keys(&self) -> ScopeKeys {
        match self {
            Self::All => ScopeKeys::default(),
            Self::Network(network) => ScopeKeys {
                range: network.keys(),
                only_address: network.is_single().then(|| network.first()),
                target_parent: None,
            },
        }
    }
}

impl PairScope for AliasScope {
    fn keys(&self) -> ScopeKeys {
        match self {
            Self::All => ScopeKeys::default(),
            Self::Target(target) => {
                ScopeKeys { range: KeyRange::aliases_of(target), ..ScopeKeys::default() }
            }
            Self::Under(parent) => ScopeKeys {
                range: KeyRange::new(parent.key()..key_after_subtree(&parent.key())),
                only_address: None,
                target_parent: Some(parent.key()),
            },
        }
    }
}

impl<R: PairRow> Search for PairSearch<R> {
    type Row = R;
}

impl<R: PairRow> Resumable for PairSearch<R> {
    fn set_window(&mut self, window: Span) {
        self.month = Some(window.start().day().month());
    }

    fn take_spelled_fields(&mut self) -> Vec<u8> {
        self.month = None;

        let range = mem::take(&mut self.scope).keys().range;
        // The range tells addresses from targets, unless it holds every key.
        let kind = if range == KeyRange::all() { R::DATASET.as_str() } else { "pairs" };
        let parents = sorted_keys(&mem::take(&mut self.under)).join(&b',');
        let suffixes = sorted_keys(&mem::take(&mut self.suffixes)).join(&b',');
        let end = range.end().unwrap_or_default();
        [kind.as_bytes(), range.start(), end, &parents, &suffixes].join(&b' ')
    }
}
