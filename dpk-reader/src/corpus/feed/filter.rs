//! Which rows of a feed a query keeps.

use alloc::format;
use alloc::vec::Vec;

use dpk::record::{Basis, Confidence, FeedFlags, Verdict};
use dpk::source::SourceId;
use dpk::{Dataset, KeyRange};

use crate::answer::REGISTRY_BASES;
use crate::corpus::Inclusion;
use crate::corpus::screen::Screen;

dpk::spelled_enum! {
    /// What must back a row of a feed.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum BasisFilter: "a basis" {
        /// Nothing.
        #[default]
        Any = "any",
        /// The same, since every row was seen.
        Seen = "seen",
        /// A registry or a third party calls it new: more than a certificate.
        Claimed = "claimed",
        /// A registry took it, as it or a third party says.
        Registered = "registered",
        /// A registry's zone gained it.
        Zone = "zone",
        /// RDAP dates its registration.
        Rdap = "rdap",
        /// A third party lists it as new.
        NrdList = "nrd-list",
        /// A certificate named it.
        Ct = "ct",
    }
}

dpk::spelled_enum! {
    /// The order of a feed's rows. Within one second or day they go by key, the same way.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Order: "an order" {
        /// The latest first.
        #[default]
        NewestFirst = "first_seen.desc",
        /// The earliest first.
        OldestFirst = "first_seen.asc",
    }
}

impl BasisFilter {
    fn keeps(self, verdict: Verdict) -> bool {
        let bases: &[Basis] = match self {
            Self::Any | Self::Seen => return true,
            Self::Claimed => &[Basis::Zone, Basis::Rdap, Basis::NrdList, Basis::NrdCtRdap],
            Self::Registered => &REGISTRY_BASES,
            Self::Zone => &[Basis::Zone],
            Self::Rdap => &[Basis::Rdap],
            Self::NrdList => &[Basis::NrdList],
            Self::Ct => &[Basis::CtFirst],
        };
        bases.iter().any(|&basis| verdict.has_basis(basis))
    }
}

impl Inclusion {
    pub(super) fn keeps(self, verdict: Verdict, flag: FeedFlags) -> bool {
        self == Self::Include || verdict.flags().contains(flag) == (self == Self::Only)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FeedFilter {
    pub(super) dataset: Dataset,
    /// Their keys, sorted. None means any.
    pub(super) suffixes: Vec<Vec<u8>>,
    pub(super) parents: Vec<Vec<u8>>,
    pub(super) basis: BasisFilter,
    pub(super) sources: Vec<SourceId>,
    pub(super) min_confidence: Option<Confidence>,
    pub(super) suspect: Inclusion,
    pub(super) provisional: Inclusion,
    pub(super) order: Order,
    pub(super) screen: Screen,
}

impl FeedFilter {
    pub(super) fn new(dataset: Dataset) -> Self {
        let (suffixes, parents, basis, sources, min_confidence, order, screen) = Default::default();
        let suspect = Inclusion::Exclude;
        let provisional = Inclusion::Include;
        Self {
            dataset,
            suffixes,
            parents,
            basis,
            sources,
            min_confidence,
            suspect,
            provisional,
            order,
            screen,
        }
    }

    /// One range with every key that [`keeps_key`](Self::keeps_key) accepts, and perhaps others.
    pub(super) fn keys(&self) -> KeyRange {
        let around = |keys: &[Vec<u8>], after: &[u8]| {
            let start = keys.iter().map(|key| [key, after].concat()).min();
            let end = keys.iter().map(|key| [&key[..], b"/"].concat()).max();
            start.zip(end).map_or_else(KeyRange::all, |(start, end)| KeyRange::new(start..end))
        };
        around(&self.suffixes, b".").within(&around(&self.parents, b""))
    }

    #[inline]
    pub(super) fn keeps_key(&self, key: &[u8]) -> bool {
        let below = |parent: &[u8]| key.strip_prefix(parent)?.strip_prefix(b".");
        // `example.com.np` is not of the suffix `np`.
        let is_of_suffix = |labels: &[u8]| self.dataset != Dataset::Feed || !labels.contains(&b'.');
        let Self { suffixes, parents, .. } = self;
        (suffixes.is_empty() || suffixes.iter().any(|it| below(it).is_some_and(is_of_suffix)))
            && (parents.is_empty() || parents.iter().any(|it| key == it || below(it).is_some()))
    }

    /// All that concerns the verdict but its sources, its time and whether it is suspect.
    #[inline]
    pub(super) fn keeps_verdict(&self, verdict: Verdict) -> bool {
        self.basis.keeps(verdict)
            && self.min_confidence.is_none_or(|level| verdict.is_registered_at(level))
            && self.provisional.keeps(verdict, FeedFlags::PROVISIONAL)
    }

    /// What a cursor is bound to. Cursors are kept by users, so this spelling must never change.
    pub(super) fn fingerprint(&self) -> Vec<u8> {
        let Self { dataset, basis, suspect, provisional, order, .. } = self;
        let level = self.min_confidence.map_or(0, Confidence::get);
        let settings = format!("{dataset} {basis} {level} {suspect} {provisional} {order}");
        let keys = [&self.suffixes, &self.parents].map(|keys| keys.join(&b','));
        let keys = keys.iter().map(Vec::as_slice);
        let sources = self.sources.iter().map(|id| id.as_str().as_bytes());
        let settings = [settings.into_bytes(), self.screen.fingerprint()].concat();
        Vec::from_iter([&settings[..]].into_iter().chain(keys).chain(sources)).join(&b' ')
    }
}
