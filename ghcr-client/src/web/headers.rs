//! The headers that page a list and resume a body.

use std::ops::Range;

/// Returns the target of the link with `rel="next"` in the value of a `Link` header (RFC 8288).
/// The target may be a relative URL.
///
/// ```
/// use ghcr_client::web::next_link;
///
/// assert_eq!(next_link(r#"</a>; rel="prev", </c?n=1,2>; rel="next""#), Some("/c?n=1,2"));
/// assert_eq!(next_link("</c>;REL=Next, </z>; rel=last"), Some("/c"));
/// assert_eq!(next_link(r#"</a>; rel="prev"; title="next""#), None);
/// ```
pub fn next_link(header: &str) -> Option<&str> {
    header.split('<').find_map(|link| {
        let (target, parameters) = link.split_once('>')?;
        parameters.split(';').any(is_rel_next).then_some(target)
    })
}

fn is_rel_next(parameter: &str) -> bool {
    let Some((name, value)) = parameter.split_once('=') else { return false };
    // The value may list several relations, and the comma before the next link may follow it.
    let mut relations = value.split(['"', ' ', ',']);
    name.trim().eq_ignore_ascii_case("rel")
        && relations.any(|relation| relation.eq_ignore_ascii_case("next"))
}

/// Returns the value of a `Range` header that asks for `bytes`, which must not be empty.
///
/// ```
/// assert_eq!(ghcr_client::web::range_header(&(100..200)), "bytes=100-199");
/// ```
pub fn range_header(bytes: &Range<u64>) -> String {
    format!("bytes={}-{}", bytes.start, bytes.end.saturating_sub(1))
}

/// What a `Content-Range` header says that a partial response holds.
///
/// ```
/// use ghcr_client::web::ContentRange;
///
/// let stated = ContentRange::parse("bytes 100-199/1000").unwrap();
/// assert_eq!((stated.bytes(), stated.total()), (100..200, Some(1000)));
/// assert_eq!(ContentRange::parse("bytes 0-0/*").unwrap().total(), None);
/// assert_eq!(ContentRange::parse("bytes */1000"), None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContentRange {
    bytes: Range<u64>,
    total: Option<u64>,
}

impl ContentRange {
    /// Reads the value of the header, or returns `None` if it states no range of bytes.
    pub fn parse(header: &str) -> Option<Self> {
        let (range, total) = header.strip_prefix("bytes ")?.split_once('/')?;
        let (first, last) = range.split_once('-')?;
        let start = first.parse().ok()?;
        let end = last.parse::<u64>().ok()?.checked_add(1)?;
        let total = if total == "*" { None } else { Some(total.parse().ok()?) };
        Some(Self { bytes: start..end, total })
    }

    /// Returns which bytes of the whole the response holds.
    pub fn bytes(&self) -> Range<u64> {
        self.bytes.clone()
    }

    /// Returns the size of the whole, if the server stated it.
    pub fn total(&self) -> Option<u64> {
        self.total
    }
}
