//! What queries give. Each type serialises as the JSON of the HTTP API and of the `dpk` command, and
//! deserialises from it.
//!
//! ```
//! use dpk_reader::answer::Alias;
//!
//! let line = r#"{"domain":"shop.example.com","target":"www.example.com"}"#;
//! let alias: Alias = serde_json::from_str(line)?;
//! assert_eq!(alias.target, "www.example.com");
//! assert_eq!(serde_json::to_string(&alias)?, line);
//! # Ok::<(), serde_json::Error>(())
//! ```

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
mod shortfall;
mod status;
mod table;
mod window;

use serde::{Deserialize, Serialize};

pub use arrival::Arrival;
pub use caveat::Caveat;
pub use counts::{DayCount, NameCount};
pub(crate) use domain::REGISTRY_BASES;
pub use domain::{Domain, DomainEvidence, NameSummary, Registration};
pub use hit::{Hit, HitKind, Place};
pub use host::{DomainRow, Host, HostDetails, Subdomain, SubdomainRow};
pub(crate) use meta::as_of;
pub use meta::{FailedSource, Maturity, Meta, MissingPack};
pub use pair::{Alias, Resolution};
pub use revision::Revision;
pub use seen::{Seen, SourceSeen};
pub use shortfall::Shortfall;
pub use status::{DatasetStatus, SourceStatus, Status};
pub use table::Tabular;
pub use window::FeedWindow;

pub use crate::search::pairs::PairRow;

/// Data, and what it rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
