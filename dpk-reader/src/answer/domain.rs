use alloc::string::String;
use alloc::vec::Vec;

use dpk::record::{Basis, Confidence, Row};
use dpk::source::{Registry, SourceId};
use dpk::{Moment, Name, Precision, Result, SuffixList};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Seen;
use super::seen::{moment_of, source_of};

/// The bases that say "registered", strongest first.
pub(crate) const REGISTRY_BASES: [Basis; 3] = [Basis::Zone, Basis::Rdap, Basis::NrdCtRdap];

/// A registrable domain in the corpus.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Domain {
    /// The name of the domain.
    #[serde(rename = "domain")]
    pub name: Name,
    /// Its public suffix.
    pub suffix: Name,
    /// The domain again, unless it is a private suffix such as `github.io`.
    pub site: Option<Name>,
    /// When it or a name below it was seen, and by whom.
    #[serde(flatten)]
    pub seen: Seen,
    first_seen_precision: Precision,
    /// Why sources hold it to be new, strongest first.
    pub evidence: Vec<DomainEvidence>,
    /// The strongest evidence that a registry took it. A certificate alone is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registered: Option<Registration>,
    /// Whether sources of two families first saw it within 48 hours.
    #[serde(rename = "flags", serialize_with = "to_flags", deserialize_with = "from_flags")]
    pub corroborated: bool,
    /// The names at and below it. Only [`Corpus::dossier`](crate::Corpus::dossier) gives them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub names: Option<NameSummary>,
}

/// One source's reason to hold a domain new.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DomainEvidence {
    /// How direct it is: 1 comes from a registry, 2 is a third party's claim, and 3 is only a sign.
    pub tier: u8,
    /// The reason, unless this version does not know it.
    pub basis: Option<Basis>,
    /// The source that gave it.
    pub source: SourceId,
    /// The time that the source gave for it.
    pub at: Moment,
    /// How sure the source is.
    pub confidence: Confidence,
}

/// The claim that a domain was registered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Registration {
    /// The strongest basis.
    pub basis: Basis,
    /// The strongest confidence stated on that basis.
    pub confidence: Confidence,
    /// The sources that gave it.
    pub sources: Vec<SourceId>,
}

/// How many names a domain has, and some of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NameSummary {
    /// The number of names, up to 10,000.
    pub count: usize,
    /// Whether there are more than that.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub count_capped: bool,
    /// Of those counted, the 20 that were seen last.
    pub sample: Vec<Name>,
}

impl Domain {
    pub(crate) fn read(row: Row<'_>, registry: &Registry, list: &SuffixList) -> Result<Self> {
        let name = row.name()?;
        let seen = Seen::read(row, registry, Vec::new())?;
        let mut evidence = Vec::new();
        for stored in row.evidence() {
            let source = source_of(stored.source(), row, registry)?;
            evidence.push(DomainEvidence {
                tier: stored.tier(),
                basis: stored.basis(),
                source: source.id().clone(),
                at: moment_of(stored.at(), source, row)?,
                confidence: stored.confidence(),
            });
        }
        // Sources are ordered by id, because their bits depend on when they joined the store.
        evidence.sort_by(|a, b| (a.tier, a.basis, &a.source).cmp(&(b.tier, b.basis, &b.source)));
        Ok(Self {
            suffix: list.suffix(&name),
            site: list.site(&name),
            name,
            first_seen_precision: seen.first.precision(),
            registered: registration(&evidence),
            corroborated: dpk::feed::is_corroborated(row, registry),
            seen,
            evidence,
            names: None,
        })
    }
}

fn registration(evidence: &[DomainEvidence]) -> Option<Registration> {
    REGISTRY_BASES.into_iter().find_map(|basis| {
        let claims = evidence.iter().filter(|evidence| evidence.basis == Some(basis));
        let confidence =
            claims.clone().map(|claim| claim.confidence).reduce(Confidence::stronger)?;
        Some(Registration {
            basis,
            confidence,
            sources: claims.map(|claim| claim.source.clone()).collect(),
        })
    })
}

fn to_flags<S: Serializer>(corroborated: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(corroborated.then_some("corroborated"))
}

fn from_flags<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let flags = Vec::<String>::deserialize(deserializer)?;
    Ok(flags.iter().any(|flag| flag == "corroborated"))
}
