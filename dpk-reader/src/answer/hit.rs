use alloc::sync::Arc;
use core::fmt;

use serde::{Deserialize, Serialize};

/// A rule of a hunt that a name met.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The pattern or the brand, as it was given.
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
        /// One of its labels is or holds the brand, in characters that only look like the brand's.
        LookAlike = "look-alike",
        /// One of its words is a typo away from the brand.
        Typo = "typo",
    }
}

/// A hit prints as its kind and its rule, such as `typo:example`.
impl fmt::Display for Hit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind, self.rule)
    }
}
