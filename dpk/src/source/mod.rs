//! Who saw a name: source ids, what is known of each source, and the registry that lists them.
//!
//! Records name a source by a [bit](crate::record::SourceBit) and date what it saw in that source's
//! unit, so they mean nothing without the [`Registry`] that every root carries.
//!
//! ```
//! use dpk::Precision;
//! use dpk::source::Registry;
//!
//! let mut registry = Registry::default();
//! let stream = registry.register(&"oi-nrd".parse()?)?;
//! assert_eq!((stream.bit().unwrap().get(), stream.precision()), (1, Precision::Second));
//!
//! let own = registry.register(&"my-crawler".parse()?)?;
//! assert_eq!((own.bit().unwrap().get(), own.precision()), (22, Precision::Day));
//! # Ok::<(), dpk::Error>(())
//! ```

mod band;
mod history;
mod id;
mod known;
mod registry;
mod row;
mod rules;

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;

pub use band::{Band, Metric, Volume};
pub use history::{Assessment, DayVolume};
pub use id::SourceId;
pub use registry::Registry;

use self::row::Stored;
use crate::record::{Basis, SourceBit};
use crate::{Dataset, Day, Precision, Timestamp};

/// How long a source is late before it is down, in seconds.
const LATE_FOR: i64 = 30 * 3600;

spelled_enum! {
    /// The origin of a source's data. Two sources of one family are not independent evidence.
    #[non_exhaustive]
    pub enum Family: "a source family" {
        /// Certificate transparency logs.
        Ct = "ct",
        /// Certificates that the publisher matched to registration dates.
        RegistryCt = "registry+ct",
        /// The SANS Internet Storm Center.
        Isc = "isc",
        /// WhoisDS.
        Whoisds = "whoisds",
        /// Stamus Labs.
        Stamus = "stamus",
        /// A domain registry's own data.
        Registry = "registry",
        /// Walks of a zone's NSEC records.
        NsecWalk = "nsec-walk",
        /// Names found in use in the DNS.
        Dns = "dns",
    }
}

spelled_enum! {
    /// The claim that a source makes by listing a name.
    #[non_exhaustive]
    pub enum Kind: "a source kind" {
        /// A certificate holds the name.
        CtName = "ct_name",
        /// The source calls it new, by its own standard.
        ClaimedNew = "claimed_new",
        /// The source says when it was registered.
        RegisteredClaim = "registered_claim",
        /// A zone gained it.
        ZoneAdd = "zone_add",
        /// The name is on a list, and no more is claimed.
        List = "list",
        /// A DNS measurement met it.
        Dns = "dns",
    }
}

spelled_enum! {
    /// Whether a source is keeping up. See [`Source::status_after`].
    #[non_exhaustive]
    pub enum Freshness: "a source status" {
        /// The source is within its normal delay.
        Ok = "ok",
        /// The source is past its normal delay.
        Late = "late",
        /// The source has been late for more than 30 hours.
        Down = "down",
    }
}

/// One source, as a [`Registry`] describes it.
///
/// A registry may come from a later writer. What this version cannot read of a row is `None`, or is
/// left out of a list.
#[derive(Clone, Debug)]
pub struct Source {
    stored: Stored,
    id: SourceId,
    precision: Precision,
    family: Option<Family>,
    kind: Option<Kind>,
    datasets: Vec<Dataset>,
    bases: Vec<Basis>,
    band: Option<Band>,
    urls: Vec<String>,
    cadence: Option<String>,
    retention: Option<String>,
    parser: Option<String>,
    adapter: Option<String>,
}

impl Source {
    /// Returns the source's id, by which sources are matched between stores.
    pub fn id(&self) -> &SourceId {
        &self.id
    }

    /// Returns the bit that stands for the source in this store's records. A source of reverse DNS
    /// alone has none.
    pub fn bit(&self) -> Option<SourceBit> {
        self.stored.bit
    }

    /// Returns what the source's data derives from.
    pub fn family(&self) -> Option<Family> {
        self.family
    }

    /// Returns the datasets that the source feeds.
    pub fn datasets(&self) -> &[Dataset] {
        &self.datasets
    }

    /// Returns whether the source feeds `dataset`.
    pub fn feeds(&self, dataset: Dataset) -> bool {
        self.datasets.contains(&dataset)
    }

    /// Returns whether the source is a daily list of domains alone. Its domains cannot tell one site
    /// below a [shared](crate::SuffixList::is_shared) domain from another, so those sites, and
    /// nothing else, are kept in `names`.
    pub fn keeps_only_sites_in_names(&self) -> bool {
        self.precision == Precision::Day
            && self.feeds(Dataset::Domains)
            && !self.feeds(Dataset::Names)
    }

    /// Returns the unit in which the source dates what it sees.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Returns what the source claims by listing a name.
    pub fn kind(&self) -> Option<Kind> {
        self.kind
    }

    /// Returns the kinds of evidence that the source gives, if any.
    pub fn bases(&self) -> &[Basis] {
        &self.bases
    }

    /// Returns the volume that is expected of the source.
    pub fn band(&self) -> Option<Band> {
        self.band
    }

    /// Returns the addresses at which the source publishes.
    pub fn urls(&self) -> &[String] {
        &self.urls
    }

    /// Returns how often the source publishes, as an ISO 8601 duration such as `P1D`.
    pub fn cadence(&self) -> Option<&str> {
        self.cadence.as_deref()
    }

    /// Returns for how many days the publisher keeps what it has published, if that is limited and known.
    pub fn retention_days(&self) -> Option<u16> {
        self.retention.as_deref()?.strip_prefix('P')?.strip_suffix('D')?.parse().ok()
    }

    /// Returns the days that were retracted. A pipeline adds nothing of this source to them.
    pub fn retracted(&self) -> &BTreeSet<Day> {
        &self.stored.retracted
    }

    /// Returns the days whose segments are quarantined, so that the feeds lack their names.
    pub fn quarantined(&self) -> &BTreeSet<Day> {
        &self.stored.quarantined
    }

    /// Returns the name and version of the parser that reads the source, such as `thc-ct/1`.
    pub fn parser(&self) -> Option<&str> {
        self.parser.as_deref()
    }

    /// Returns the name of the adapter that fetches the source.
    pub fn adapter(&self) -> Option<&str> {
        self.adapter.as_deref()
    }

    /// Returns the time at which the source's latest live pack ends, if it has one.
    pub fn through(&self) -> Option<Timestamp> {
        self.stored.through
    }

    /// Returns when the source was last fetched, if that was recorded.
    pub fn fetched(&self) -> Option<Timestamp> {
        self.stored.fetched
    }

    /// Returns whether this is one of the known publishers, rather than a user's own source.
    pub fn is_publisher(&self) -> bool {
        known::publisher(self.id.as_str()).is_some()
    }

    /// Returns whether the source only checks a sample of what the others gave, afterwards. Nothing
    /// waits for such a source, and it has no gaps.
    pub fn is_sample(&self) -> bool {
        self.bases == [Basis::Rdap]
    }

    /// Returns whether answers leave the source out, as they do [the bridge](SourceId::bridge).
    pub fn is_hidden(&self) -> bool {
        self.id.is_bridge()
    }

    /// Returns whether the source is keeping up at `now`, by how far [`through`](Self::through)
    /// lags behind the publisher's normal delay. A user's own source, and one with no data, is
    /// never late.
    ///
    /// A merged pack may reach past the source's data. For the status that answers give, pass
    /// [`Root::end_of_data`](crate::root::Root::end_of_data) to [`status_after`](Self::status_after).
    pub fn status(&self, now: Timestamp) -> Freshness {
        self.through().map_or(Freshness::Ok, |through| self.status_after(through, now))
    }

    /// Returns what [`status`](Self::status) would if the source's data ended at `through`.
    pub fn status_after(&self, through: Timestamp, now: Timestamp) -> Freshness {
        match self.due_after(through).map(|due| now.seconds() - due.seconds()) {
            None | Some(..=0) => Freshness::Ok,
            Some(1..=LATE_FOR) => Freshness::Late,
            Some(_) => Freshness::Down,
        }
    }

    /// Returns the last second at which its [`status`](Self::status) is not late, or `None` if it never
    /// will be.
    pub fn due(&self) -> Option<Timestamp> {
        self.due_after(self.through()?)
    }

    /// Returns what [`due`](Self::due) would if the source's data ended at `through`.
    pub fn due_after(&self, through: Timestamp) -> Option<Timestamp> {
        let publisher = known::publisher(self.id.as_str())?;
        Some(through.saturating_add(publisher.normal_delay_hours * 3600))
    }
}
