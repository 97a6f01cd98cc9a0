use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::record::SourceBit;
use crate::{Bytes, Error, ErrorKind, Result, json};

const FORMAT: &str = "domains.facts.v1";

/// `facts.json`: what a pack's sources said of its domains that records have no room for.
///
/// ```
/// use dpk::{feed::Facts, record::SourceBit};
///
/// let (mut facts, bit) = (Facts::default(), SourceBit::new(1).unwrap());
/// facts.note_certificate("com.example", bit, 3_456_789);
/// facts.note_certificate("com.example", bit, 60);
/// assert_eq!(Facts::parse(&facts.to_bytes())?.certificates().next(), Some(("com.example", bit, 60)));
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts(BTreeMap<(String, SourceBit), u64>);

#[derive(serde::Serialize, serde::Deserialize)]
struct Document<K> {
    /// Bits are text here, and sort as text.
    facts: Vec<(K, BTreeMap<String, Fact>)>,
    format: K,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Fact {
    cert_age: Option<u64>,
}

impl Facts {
    /// The title of its layer.
    pub const TITLE: &str = "facts.json";
    /// The most bytes that it may have.
    pub const MAX_BYTES: u64 = 64 << 20;

    /// Reads the layer.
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
                fact.cert_age.into_iter().for_each(|age| facts.note_certificate(&key, bit, age));
            }
        }
        Ok(facts)
    }

    /// The layer.
    pub fn to_bytes(&self) -> Bytes {
        let mut facts = Vec::<(&str, BTreeMap<_, _>)>::new();
        for (key, bit, age) in self.certificates() {
            let fact = (bit.to_string(), Fact { cert_age: Some(age) });
            match facts.last_mut() {
                Some((last, by_source)) if *last == key => by_source.extend([fact]),
                _ => facts.push((key, [fact].into())),
            }
        }
        json::layer(&Document { facts, format: FORMAT })
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Notes that `source` met the domain `key` in a certificate `age` seconds old. The least stays.
    pub fn note_certificate(&mut self, key: &str, source: SourceBit, age: u64) {
        self.0
            .entry((key.into(), source))
            .and_modify(|least| *least = age.min(*least))
            .or_insert(age);
    }

    /// Each key and source with the least age of its certificates, in order.
    pub fn certificates(&self) -> impl Iterator<Item = (&str, SourceBit, u64)> {
        self.0.iter().map(|((key, source), &age)| (&**key, *source, age))
    }

    /// Adds what `other` knows of the keys that `keep` accepts.
    pub fn merge(&mut self, other: &Self, keep: impl Fn(&[u8]) -> bool) {
        let kept = other.certificates().filter(|(key, ..)| keep(key.as_bytes()));
        kept.for_each(|(key, source, age)| self.note_certificate(key, source, age));
    }
}
