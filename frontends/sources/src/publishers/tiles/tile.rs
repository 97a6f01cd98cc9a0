//! Parses one names tile, which has a line of JSON for each of its entries.

use dpk::{Result, Timestamp};
use dpk_writer::{Observation, WindowBatch};
use serde::Deserialize;

use crate::publishers::gzip::{OneMember, expand};
use crate::publishers::unusable;

/// The number of entries in a full tile.
pub(super) const WIDTH: u64 = 256;
pub(super) const MAX_BYTES: u64 = 16 << 20;

pub(super) struct Entry {
    pub(super) time: Timestamp,
    names: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Line {
    /// The Unix time in milliseconds.
    timestamp: i64,
    subject: Option<Subject>,
    #[serde(rename = "DNS")]
    dns: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Subject {
    common_name: Option<String>,
}

impl Entry {
    /// Adds the entry's names. Refused ones are not reported, since a common name need not be a
    /// host name.
    pub(super) fn add_to(&self, batch: &mut WindowBatch<'_>, time: Timestamp) -> Result<()> {
        for name in &self.names {
            batch.add(name, Observation::at(time))?.ok();
        }
        Ok(())
    }

    fn from_line(line: Line) -> Result<Self> {
        let Some(time) = Timestamp::from_unix(line.timestamp / 1000) else {
            return Err(unusable(format_args!("{} is no time", line.timestamp)));
        };
        let mut names = line.dns.unwrap_or_default();
        if let Some(common_name) = line.subject.and_then(|subject| subject.common_name)
            && !names.contains(&common_name)
        {
            names.push(common_name);
        }
        Ok(Self { time, names })
    }
}

/// Returns the path of a tile with `width` entries. It ends like `x001/x234/067`, or for a partial
/// tile like `005.p/144`.
pub(super) fn path(number: u64, width: u64) -> String {
    let mut path = format!("{:03}", number % 1000);
    let mut rest = number / 1000;
    while rest > 0 {
        path = format!("x{:03}/{path}", rest % 1000);
        rest /= 1000;
    }
    if width < WIDTH {
        format!("tile/names/{path}.p/{width}")
    } else {
        format!("tile/names/{path}")
    }
}

/// Returns the entries of a tile as it was sent, gzipped or not.
pub(super) fn parse(body: &[u8]) -> Result<Vec<Entry>> {
    let text = if body.starts_with(b"\x1f\x8b") {
        &expand(OneMember::new(body), MAX_BYTES)?
    } else {
        body
    };
    let mut entries = Vec::new();
    for line in serde_json::Deserializer::from_slice(text).into_iter() {
        entries.push(Entry::from_line(line.map_err(unusable)?)?);
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_go_in_groups_of_three_digits() {
        assert_eq!(super::path(5, 256), "tile/names/005");
        assert_eq!(super::path(1_234_067, 256), "tile/names/x001/x234/067");
        assert_eq!(super::path(4_088_741, 144), "tile/names/x004/x088/741.p/144");
    }
}
