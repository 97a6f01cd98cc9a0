//! What queries give. Each type serialises as the HTTP API's JSON.

mod arrival;
mod caveat;
mod counts;
mod domain;
mod hit;
mod host;
mod meta;
mod pair;
mod revision;
mod seen;
mod status;
mod table;
mod window;

pub use arrival::Arrival;
pub use caveat::Caveat;
pub use counts::DayCount;
pub(crate) use domain::REGISTRY_BASES;
pub use domain::{Domain, DomainEvidence, NameSummary, Registration};
pub use hit::{Hit, HitKind};
pub use host::{Host, HostDetails, Subdomain};
pub(crate) use meta::as_of;
pub use meta::{FailedSource, Maturity, Meta, MissingPack};
pub use pair::{Alias, PairRow, Resolution};
pub use revision::Revision;
pub use seen::{Seen, SourceSeen};
pub use status::{DatasetStatus, SourceStatus, Status};
pub use table::Tabular;
pub use window::FeedWindow;

/// Data, and what it rests on.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Answer<T> {
    /// What was asked for.
    pub data: T,
    /// The root that answered, how fresh and complete it is, and where to go on.
    pub meta: Meta,
}

impl<T> Answer<T> {
    /// The same answer with its data changed.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        Answer { data: change(self.data), meta: self.meta }
    }
}
