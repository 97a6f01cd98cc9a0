use alloc::sync::Arc;
use core::fmt;

/// A rule of a hunt that a name met.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The pattern or the brand, as it was given.
    #[serde(serialize_with = "as_text")]
    pub rule: Arc<str>,
    /// How the name met it.
    pub kind: HitKind,
}

dpk::spelled_enum! {
    /// How a name met a rule.
    #[non_exhaustive]
    pub enum HitKind: "a kind of hit" {
        /// It holds the keyword.
        Substring = "substring",
        /// It fits the pattern.
        Glob = "glob",
        /// One of its labels is the brand, or holds it.
        Brand = "brand",
        /// The same, in characters that look like the brand's.
        LookAlike = "look-alike",
        /// One of its words is a typo away from the brand.
        Typo = "typo",
    }
}

/// As `typo:example`.
impl fmt::Display for Hit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind, self.rule)
    }
}

fn as_text<S: serde::Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}
