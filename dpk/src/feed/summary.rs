//! The side file that counts a feed's rows by suffix.

use alloc::collections::BTreeMap;
use alloc::string::String;

use crate::source::SourceId;
use crate::{Bytes, Day, Result, json};

const FORMAT: &str = "domains.feed-summary.v1";

/// The layer `summary.json`, which says how many rows of a feed each suffix has.
///
/// ```
/// let mut summary = dpk::feed::Summary::default();
/// summary.count("com.np", false, [&"oi-nrd".parse()?]);
///
/// let read = dpk::feed::Summary::parse(&summary.to_bytes("2026-10-27".parse()?))?;
/// assert_eq!(read.into_counts()["com.np"].new, 1);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary(BTreeMap<String, SuffixCount>);

/// The counts of the rows of one suffix.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct SuffixCount {
    /// The number of rows, suspect or not.
    #[serde(rename = "new_registrable")]
    pub new: u64,
    /// The number of rows that are suspect.
    pub suspect: u64,
    /// The number of rows that each source saw.
    pub by_source: BTreeMap<SourceId, u64>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Document<S> {
    format: String,
    day: Day,
    rows: u64,
    suffixes: S,
}

impl Summary {
    /// The title of the layer that holds a summary.
    pub const TITLE: &str = "summary.json";
    /// The size limit of that layer.
    pub const MAX_BYTES: u64 = 64 << 20;

    /// Reads a summary from the bytes of its layer.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](crate::ErrorKind::Corrupt) if it is malformed or of another format.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let document: Document<_> = json::side_file(Self::TITLE, FORMAT, bytes)?;
        Ok(Self(document.suffixes))
    }

    /// Encodes the summary as the layer of a pack that starts on `day`.
    pub fn to_bytes(&self, day: Day) -> Bytes {
        json::layer(&Document { format: FORMAT.into(), day, rows: self.rows(), suffixes: &self.0 })
    }

    /// Returns the number of rows of all suffixes together.
    pub fn rows(&self) -> u64 {
        self.0.values().fold(0, |rows, count| rows.saturating_add(count.new))
    }

    /// Counts one row of `suffix`, which `sources` saw.
    pub fn count<'a>(
        &mut self,
        suffix: &str,
        is_suspect: bool,
        sources: impl IntoIterator<Item = &'a SourceId>,
    ) {
        // Looking first spares an allocation for a suffix that is known.
        let count = match self.0.get_mut(suffix) {
            Some(count) => count,
            None => self.0.entry(suffix.into()).or_default(),
        };
        count.add(1, is_suspect.into(), sources.into_iter().map(|id| (id.clone(), 1)));
    }

    /// Adds the counts of `other`.
    pub fn merge(&mut self, other: Self) {
        for (suffix, SuffixCount { new, suspect, by_source }) in other.0 {
            self.0.entry(suffix).or_default().add(new, suspect, by_source);
        }
    }

    /// Returns the counts, by suffix.
    pub fn into_counts(self) -> BTreeMap<String, SuffixCount> {
        self.0
    }
}

impl SuffixCount {
    fn add(
        &mut self,
        new: u64,
        suspect: u64,
        by_source: impl IntoIterator<Item = (SourceId, u64)>,
    ) {
        self.new = self.new.saturating_add(new);
        self.suspect = self.suspect.saturating_add(suspect);
        for (source, rows) in by_source {
            let sum = self.by_source.entry(source).or_default();
            *sum = sum.saturating_add(rows);
        }
    }
}
