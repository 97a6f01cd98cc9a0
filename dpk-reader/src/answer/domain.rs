use alloc::vec::Vec;

use dpk::record::{Basis, Confidence, Row};
use dpk::source::{Registry, SourceId};
use dpk::{Moment, Name, Precision, Result, SuffixList};
use serde::Serializer;

use super::Seen;
use super::seen::{moment_of, source_of};

/// The bases that say "registered", strongest first.
pub(crate) const REGISTRY_BASES: [Basis; 3] = [Basis::Zone, Basis::Rdap, Basis::NrdCtRdap];

/// A registrable domain in the corpus.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Domain {
    /// The domain.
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
    #[serde(rename = "flags", serialize_with = "as_flags")]
    pub corroborated: bool,
    /// The names at and below it, from [`Corpus::dossier`](crate::Corpus::dossier) alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub names: Option<NameSummary>,
}

/// One source's reason to hold a domain new.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct DomainEvidence {
    /// 1 from a registry, 2 a third party's claim, 3 a proxy.
    pub tier: u8,
    /// The reason, unless this version does not know it.
    pub basis: Option<Basis>,
    /// The source.
    pub source: SourceId,
    /// Its date.
    pub at: Moment,
    /// How sure the source is.
    pub confidence: Confidence,
}

/// The claim that a domain was registered.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct NameSummary {
    /// The number of names, up to 10,000.
    pub count: usize,
    /// Whether there are more than that.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    pub count_capped: bool,
    /// Of those counted, the 20 that were seen last.
    pub sample: Vec<Name>,
}

impl Domain {
    pub(crate) fn read(row: Row<'_>, registry: &Registry, list: &SuffixList) -> Result<Self> {
        let name = row.name()?;
        let seen = Seen::read(row, registry, Vec::new())?;
        let evidence = row.evidence().map(|evidence| {
            let source = source_of(evidence.source(), row, registry)?;
            Ok(DomainEvidence {
                tier: evidence.tier(),
                basis: evidence.basis(),
                source: source.id().clone(),
                at: moment_of(evidence.at(), source, row)?,
                confidence: evidence.confidence(),
            })
        });
        let mut evidence = evidence.collect::<Result<Vec<_>>>()?;
        // By id and not by bit, which depends on the order in which sources joined the store.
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

fn as_flags<S: Serializer>(corroborated: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(corroborated.then_some("corroborated"))
}
