//! The side file of facts that can make a new domain suspect.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::record::SourceBit;
use crate::{Bytes, Error, ErrorKind, Result, json};

const FORMAT: &str = "domains.facts.v1";

/// The layer `facts.json`, which holds what a pack's sources said of its domains that records have
/// no room for.
///
/// ```
/// use dpk::{feed::Facts, record::SourceBit};
///
/// let mut facts = Facts::default();
/// let bit = SourceBit::new(1).unwrap();
/// facts.note_certificate("com.example", bit, 3_456_789);
/// facts.note_certificate("com.example", bit, 60);
/// assert_eq!(Facts::parse(&facts.to_bytes())?.certificates().next(), Some(("com.example", bit, 60)));
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts(BTreeMap<(String, SourceBit), Fact>);

#[derive(serde::Serialize, serde::Deserialize)]
struct Document<K> {
    /// Each key has its facts by source bit. The bits are text here, and sort as text.
    facts: Vec<(K, BTreeMap<String, Fact>)>,
    format: K,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
struct Fact {
    #[serde(skip_serializing_if = "Option::is_none")]
    cert_age: Option<u64>,
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    rdap_before_2026: bool,
}

impl Facts {
    /// The title of the layer that holds the facts.
    pub const TITLE: &str = "facts.json";
    /// The size limit of that layer.
    pub const MAX_BYTES: u64 = 64 << 20;

    /// Reads the facts from the bytes of their layer.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) if it is malformed or of another format.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let document: Document<String> = json::side_file(Self::TITLE, FORMAT, bytes)?;
        let mut facts = Self::default();
        for (key, by_source) in document.facts {
            for (bit, fact) in by_source {
                let bit = bit.parse().ok().and_then(SourceBit::new).ok_or_else(|| {
                    let error = Error::unreadable(&bit, "a source bit").context(Self::TITLE);
                    Error::new(ErrorKind::Corrupt, error)
                })?;
                facts.note(&key, bit, fact);
            }
        }
        Ok(facts)
    }

    /// Encodes the facts as the bytes of their layer.
    pub fn to_bytes(&self) -> Bytes {
        let mut facts = Vec::<(&str, BTreeMap<_, _>)>::new();
        for ((key, bit), &fact) in &self.0 {
            let fact = (bit.to_string(), fact);
            match facts.last_mut() {
                Some((last, by_source)) if *last == key => by_source.extend([fact]),
                _ => facts.push((key, [fact].into())),
            }
        }
        json::layer(&Document { facts, format: FORMAT })
    }

    /// Returns whether there are no facts.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Records that `source` met the domain `key` in a certificate that was `age` seconds old. The
    /// least age is kept.
    pub fn note_certificate(&mut self, key: &str, source: SourceBit, age: u64) {
        self.note(key, source, Fact { cert_age: Some(age), ..Fact::default() });
    }

    /// Records that `source` dates the registration of the domain `key` before 2026, which is
    /// earlier than a record can hold.
    pub fn note_old_registration(&mut self, key: &str, source: SourceBit) {
        self.note(key, source, Fact { rdap_before_2026: true, ..Fact::default() });
    }

    fn note(&mut self, key: &str, source: SourceBit, fact: Fact) {
        if fact != Fact::default() {
            let known = self.0.entry((key.into(), source)).or_default();
            known.cert_age = known.cert_age.into_iter().chain(fact.cert_age).min();
            known.rdap_before_2026 |= fact.rdap_before_2026;
        }
    }

    /// Returns each key and source with the least age of its certificates, in order.
    pub fn certificates(&self) -> impl Iterator<Item = (&str, SourceBit, u64)> {
        self.0.iter().filter_map(|((key, source), fact)| Some((&**key, *source, fact.cert_age?)))
    }

    /// Returns the keys that were registered before 2026, in order.
    pub fn old_registrations(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, fact)| fact.rdap_before_2026).map(|((key, _), _)| &**key)
    }

    /// Drops every fact that does not make its domain suspect. What stays are registrations before
    /// 2026, and certificates older than [`MAX_CERTIFICATE_AGE`](super::MAX_CERTIFICATE_AGE).
    pub fn keep_only_suspect(&mut self) {
        self.0.retain(|_, fact| {
            fact.rdap_before_2026 || fact.cert_age > Some(super::MAX_CERTIFICATE_AGE)
        });
    }

    /// Adds what `other` knows of the keys that `keep` accepts.
    pub fn merge(&mut self, other: &Self, keep: impl Fn(&[u8]) -> bool) {
        for ((key, source), &fact) in &other.0 {
            if keep(key.as_bytes()) {
                self.note(key, *source, fact);
            }
        }
    }
}
