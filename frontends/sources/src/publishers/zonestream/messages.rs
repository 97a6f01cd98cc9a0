//! What the topics' messages say.

use std::borrow::Cow;

use dpk::record::{Basis, Confidence};
use dpk::{Result, Timestamp};
use dpk_writer::{Observation, WindowBatch};
use serde::Deserialize;

use crate::publishers::{Publisher, windows};

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Certificate<'a> {
    #[serde(borrow)]
    domain_list: Vec<Text<'a>>,
    seen: Option<f64>,
}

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

/// Adds the names of a message that was sent at `time`, in the window from `start`. Says whether it was well
/// formed.
#[inline]
pub(super) fn add(
    publisher: Publisher,
    value: &[u8],
    time: Timestamp,
    start: Timestamp,
    names: &mut WindowBatch<'_>,
) -> Result<bool> {
    let time = time.max(start);
    if publisher != Publisher::OiCs {
        let claim = parse(value).and_then(|claim| observe(publisher, claim, time));
        return claim.map_or(Ok(false), |(name, seen)| names.add(name, seen).map(|_| true));
    }
    let Some(Certificate { domain_list, seen }) = parse(value) else { return Ok(false) };
    // Within its own ten minutes, a name's time does not depend on how long its window is.
    let seen = seen.and_then(|seen| Timestamp::from_unix(seen as i64)).unwrap_or(time);
    let seen = Observation::at(seen.clamp(windows::mark_before(time).max(start), time));
    domain_list.iter().try_for_each(|name| names.add(&*name.0, seen).map(drop)).map(|()| true)
}

fn parse<'a, T: Deserialize<'a>>(value: &'a [u8]) -> Option<T> {
    // serde would take a list for a struct too.
    serde_json::from_str(
        str::from_utf8(value).ok().filter(|text| text.trim_start().starts_with('{'))?,
    )
    .ok()
}

fn observe(publisher: Publisher, claim: Claim, time: Timestamp) -> Option<(String, Observation)> {
    let seen = Observation::at(time);
    match publisher {
        Publisher::OiNrdFqdn => Some((claim.fqdn?, seen)),
        Publisher::OiNrd => {
            // The cast rounds down, and stops at 0.
            let age = claim
                .timestamp
                .zip(claim.submission_timestamp)
                .map(|(sent, logged)| (sent - logged) as u64);
            Some((claim.domain?, age.map_or(seen, |age| seen.certificate_age(age))))
        }
        _ => {
            let level = |level| Confidence::new(level).filter(|_| level > 0);
            let confidence = claim.confidence.map_or(Some(Confidence::UNSTATED), level)?;
            let is_of_a_certificate =
                claim.ct_name.as_deref() != Some("zone_data") && claim.cert_index >= Some(0);
            let basis = if is_of_a_certificate { Basis::NrdCtRdap } else { Basis::NrdList };
            Some((claim.domain?, seen.claiming(basis, confidence)))
        }
    }
}
