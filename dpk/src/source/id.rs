//! The names of sources.

use alloc::sync::Arc;
use core::borrow::Borrow;
use core::fmt;
use core::str::FromStr;

use crate::{Error, Result};

const MAX_LEN: usize = 63;
const BRIDGE: &str = "dpk-bridge";

/// The name of a source: words of `a-z` and `0-9` joined by hyphens, 63 characters at most. It is
/// cheap to clone.
///
/// ```
/// use dpk::source::SourceId;
///
/// assert_eq!("thc-ct".parse::<SourceId>()?.as_str(), "thc-ct");
/// assert!("My List".parse::<SourceId>().is_err());
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(Arc<str>);

impl SourceId {
    /// Returns `dpk-bridge`, the reserved source that sees nothing.
    ///
    /// A root may skip days only where one source borders both sides of the hole. Where no real
    /// source does, empty segments of this one do.
    pub fn bridge() -> Self {
        Self(BRIDGE.into())
    }

    /// Returns whether this is [the bridge](Self::bridge).
    pub fn is_bridge(&self) -> bool {
        self.as_str() == BRIDGE
    }

    /// Returns the id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SourceId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
        };
        let rule = if !text.split('-').all(is_word) {
            "use a-z and 0-9, with single hyphens between words, as in my-list"
        } else if text.len() > MAX_LEN {
            "it may have 63 characters at most"
        } else if text.starts_with("raw-") {
            "the prefix raw- is kept for the tags of raw data"
        } else {
            return Ok(Self(text.into()));
        };
        Err(Error::unreadable(text, format_args!("a source id ({rule})")))
    }
}

impl Borrow<str> for SourceId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for SourceId {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

serde_as_text!(SourceId);
