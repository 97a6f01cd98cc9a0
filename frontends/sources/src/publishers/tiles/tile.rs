//! One names tile: a line of JSON for each of 256 entries.

use dpk::{Result, Timestamp};
use dpk_writer::{Observation, WindowBatch};
use serde::Deserialize;

use crate::publishers::gzip::{OneMember, expand};
use crate::publishers::unusable;

pub(super) const WIDTH: u64 = 256;
pub(super) const MAX_BYTES: u64 = 16 << 20;

pub(super) struct Entry {
    pub(super) time: Timestamp,
    names: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Line {
    /// In milliseconds.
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
    /// A common name need not be a host's, so none that is refused is worth a word.
    pub(super) fn add_to(&self, batch: &mut WindowBatch<'_>, time: Timestamp) -> Result<()> {
        self.names.iter().try_for_each(|name| batch.add(name, Observation::at(time)).map(drop))
    }
}

/// Such as `x001/x234/067`, or with fewer entries than a full one, `005.p/144`.
pub(super) fn path(number: u64, width: u64) -> String {
    let mut path = format!("{:03}", number % 1000);
    let mut rest = number / 1000;
    while rest > 0 {
        (path, rest) = (format!("x{:03}/{path}", rest % 1000), rest / 1000);
    }
    if width < WIDTH {
        format!("tile/names/{path}.p/{width}")
    } else {
        format!("tile/names/{path}")
    }
}

/// The entries of a tile as it was sent, gzipped or not.
pub(super) fn parse(body: &[u8]) -> Result<Vec<Entry>> {
    let text = if body.starts_with(b"\x1f\x8b") {
        &expand(OneMember::new(body), MAX_BYTES)?
    } else {
        body
    };
    let entry = |line: serde_json::Result<Line>| {
        let Line { timestamp, subject, dns } = line.map_err(unusable)?;
        let time = Timestamp::from_unix(timestamp / 1000)
            .ok_or_else(|| unusable(format_args!("{timestamp} is no time")))?;
        let mut names = dns.unwrap_or_default();
        names.extend(subject.and_then(|it| it.common_name).filter(|name| !names.contains(name)));
        Ok(Entry { time, names })
    };
    serde_json::Deserializer::from_slice(text).into_iter().map(entry).collect()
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
