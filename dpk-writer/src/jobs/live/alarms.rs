//! What an operator should look into.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use dpk::source;
use dpk_reader::answer::Status;

use super::State;

/// A quarantine older than this has been looked into.
const ANOMALY_DAYS: i32 = 7;

/// One thing that is amiss with a corpus.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alarm {
    /// The same for as long as it lasts: `stale-root`, `stale-SOURCE` or `anomaly-SOURCE`.
    pub id: String,
    /// A sentence on what is wrong.
    pub detail: String,
}

impl Alarm {
    /// An alarm of the caller's own.
    pub fn new(id: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { id: id.into(), detail: detail.into() }
    }

    /// One for a root that is older than `max_age`, and one for each source that is late or down.
    pub fn of_status(status: &Status, max_age: Duration) -> Vec<Self> {
        let stale = (status.root_age_s > max_age.as_secs()).then(|| {
            Self::new("stale-root", format!("the root is stale: it was made at {}", status.created))
        });
        let late =
            status.sources.iter().filter(|it| it.status != source::Freshness::Ok).filter_map(
                |it| {
                    let detail =
                        format!("{} is {}: its data ends at {}", it.id, it.status, it.through?);
                    Some(Self::new(format!("stale-{}", it.id), detail))
                },
            );
        stale.into_iter().chain(late).collect()
    }

    /// One for each source that has had a day quarantined, and not released, in the week up to the root.
    pub fn of_quarantine(status: &Status, state: &State) -> Vec<Self> {
        let since = status.created.day().saturating_add(-ANOMALY_DAYS);
        let of_source = |id: &source::SourceId| {
            let days = state.history(id).iter().filter(|it| it.quarantined && it.day >= since);
            let days = Vec::from_iter(days.map(|it| format!("{}", it.day))).join(", ");
            let detail =
                format!("{id} gave an unusual volume on {days}, which is kept out of the feeds");
            (!days.is_empty()).then(|| Self::new(format!("anomaly-{id}"), detail))
        };
        status.sources.iter().filter_map(|it| of_source(&it.id)).collect()
    }
}

impl fmt::Display for Alarm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}
