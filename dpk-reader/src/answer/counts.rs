use dpk::Day;

/// How many rows of a feed one day has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct DayCount {
    /// The day.
    pub date: Day,
    /// Its rows, suspect ones included.
    #[serde(rename = "new_registrable")]
    pub new: u64,
    /// Those of them that are probably not new.
    pub suspect: u64,
}
