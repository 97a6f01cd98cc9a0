//! Parses the JSON messages of the topics.

use std::borrow::Cow;

use dpk::record::{Basis, Confidence};
use dpk::{Result, Timestamp};
use dpk_writer::{Observation, WindowBatch};
use serde::Deserialize;

use crate::publishers::{Publisher, windows};

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// A message of `oi-cs`.
#[derive(Deserialize)]
struct Certificate<'a> {
    #[serde(borrow)]
    domain_list: Vec<Text<'a>>,
    /// When the certificate was seen, in Unix seconds.
    seen: Option<f64>,
}

/// A message of one of the topics of new domains. Each topic fills in only some of the fields.
#[derive(Deserialize)]
struct Claim {
    domain: Option<String>,
    fqdn: Option<String>,
    ct_name: Option<String>,
    cert_index: Option<i64>,
    timestamp: Option<f64>,
    submission_timestamp: Option<f64>,
    confidence: Option<u8>,
}

/// Adds the names of a message that was sent at `time` to the window that begins at `window_start`.
/// Returns whether the message was well formed, which it is even if its names are refused.
#[inline]
pub(super) fn add(
    publisher: Publisher,
    message: &[u8],
    time: Timestamp,
    window_start: Timestamp,
    names: &mut WindowBatch<'_>,
) -> Result<bool> {
    let time = time.max(window_start);
    if publisher == Publisher::OiCs {
        let Some(certificate) = parse::<Certificate<'_>>(message) else { return Ok(false) };
        let observation = certificate.observation(time, window_start);
        for Text(name) in &certificate.domain_list {
            names.add(&**name, observation)?.ok();
        }
    } else {
        let Some(claim) = parse::<Claim>(message) else { return Ok(false) };
        let Some(observation) = claim.observation(publisher, time) else { return Ok(false) };
        let name = if publisher == Publisher::OiNrdFqdn { claim.fqdn } else { claim.domain };
        let Some(name) = name else { return Ok(false) };
        names.add(name, observation)?.ok();
    }
    Ok(true)
}

fn parse<'a, T: Deserialize<'a>>(message: &'a [u8]) -> Option<T> {
    let text = str::from_utf8(message).ok()?;
    // serde would also read a struct from a JSON array.
    if !text.trim_start().starts_with('{') {
        return None;
    }
    serde_json::from_str(text).ok()
}

impl Certificate<'_> {
    fn observation(&self, sent: Timestamp, window_start: Timestamp) -> Observation {
        let seen = self.seen.and_then(|seen| Timestamp::from_unix(seen as i64)).unwrap_or(sent);
        // The time is kept within the message's own ten minutes, so that it does not depend on how
        // long the window is.
        let earliest = windows::mark_before(sent).max(window_start);
        Observation::at(seen.clamp(earliest, sent))
    }
}

impl Claim {
    /// Returns `None` if the claim states an invalid confidence.
    fn observation(&self, publisher: Publisher, sent: Timestamp) -> Option<Observation> {
        let observation = Observation::at(sent);
        match publisher {
            Publisher::OiNrdFqdn => Some(observation),
            Publisher::OiNrd => match self.certificate_age() {
                Some(age) => Some(observation.certificate_age(age)),
                None => Some(observation),
            },
            _ => Some(observation.claiming(self.basis(), self.confidence()?)),
        }
    }

    /// Returns the seconds from when the certificate was logged to when it was reported.
    fn certificate_age(&self) -> Option<u64> {
        // The cast rounds down, and turns a negative age into 0.
        Some((self.timestamp? - self.submission_timestamp?) as u64)
    }

    fn confidence(&self) -> Option<Confidence> {
        match self.confidence {
            None => Some(Confidence::UNSTATED),
            Some(0) => None,
            Some(level) => Confidence::new(level),
        }
    }

    fn basis(&self) -> Basis {
        let is_from_zone_data = self.ct_name.as_deref() == Some("zone_data");
        let has_certificate = self.cert_index.is_some_and(|index| index >= 0);
        if has_certificate && !is_from_zone_data { Basis::NrdCtRdap } else { Basis::NrdList }
    }
}
