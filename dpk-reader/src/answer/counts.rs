use dpk::Day;
use serde::{Deserialize, Serialize};

/// How many rows of a feed one day has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DayCount {
    /// The day on which the rows were first seen.
    pub date: Day,
    /// The number of rows, suspect ones included.
    #[serde(rename = "new_registrable")]
    pub new: u64,
    /// The number of those that are probably not new.
    pub suspect: u64,
}
