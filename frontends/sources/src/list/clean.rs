//! From what a person wrote for a name to the text of that name.

use dpk::{Error, ErrorKind, Name, Quoted, Result};
use memchr::memchr_iter;

use super::refused::masked;

/// Reads one name as a line of a list is read: it may have spaces around it, or be a URL.
///
/// ```
/// let name = dpk_sources::list::parse_name(" https://WWW.example.com:8443/about ")?;
/// assert_eq!(name, "www.example.com");
/// # Ok::<(), dpk::Error>(())
/// ```
///
/// # Errors
///
/// [`InvalidArgument`](ErrorKind::InvalidArgument), with any credentials in `text` masked.
pub fn parse_name(text: &str) -> Result<Name> {
    Name::parse(&String::from_utf8_lossy(name_in(text.as_bytes()))).map_err(|refusal| {
        let shown = Quoted(masked(text.as_bytes()));
        let message = format_args!("{shown} is not a name: {}", refusal.explanation());
        Error::new(ErrorKind::InvalidArgument, message)
    })
}

/// The name in `text`, without spaces, quotes, a comment, or the other parts of a URL. It is empty
/// for a blank or a comment. What cannot be cleaned is returned for the normaliser to refuse.
pub(super) fn name_in(text: &[u8]) -> &[u8] {
    let text = without_comment(text);
    let text = match text {
        [b'"', quoted @ .., b'"'] | [b'\'', quoted @ .., b'\''] => trim(quoted),
        _ => text,
    };
    host_of_url(text).unwrap_or(text)
}

/// Whether `text` is evidence of a list of names. Numbers such as `1.5e3` are not.
pub(super) fn looks_like_name(text: &[u8]) -> bool {
    let name = str::from_utf8(name_in(text)).ok().and_then(|text| Name::parse(text).ok());
    name.is_some_and(|name| {
        let tld = name.as_str().rsplit_once('.').map_or("", |(_, tld)| tld);
        tld.starts_with(|first: char| first.is_ascii_alphabetic())
    })
}

/// Trims white space, with the no-break spaces of web pages and the byte order marks that joining
/// files leaves.
pub(super) fn trim(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii();
    if text.first().is_none_or(u8::is_ascii) && text.last().is_none_or(u8::is_ascii) {
        return text;
    }
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{200e}');
    match str::from_utf8(text) {
        Ok(text) => text.trim_matches(is_blank).as_bytes(),
        Err(_) => text,
    }
}

/// Drops a byte order mark, for the formats in which leading white space has a meaning.
pub(super) fn without_bom(mut line: &[u8]) -> &[u8] {
    while let Some(rest) = line.strip_prefix("\u{feff}".as_bytes()) {
        line = rest;
    }
    line
}

/// Trims `text` and drops its comment, which may be all of it.
pub(super) fn without_comment(text: &[u8]) -> &[u8] {
    let text = trim(text);
    if is_fence(text) {
        return b"";
    }
    // Within a word, `#` may instead start a URL's fragment or an adblock rule's selector.
    let hash_is_syntax = after_scheme(text).is_some() || is_cosmetic_rule(text);
    let mut marks = (0..text.len()).filter(|&at| matches!(text[at], b'#' | b';' | b'!' | b'/'));
    let comment = marks.find(|&at| {
        let starts_word = || at == 0 || text[at - 1].is_ascii_whitespace();
        match text[at..] {
            [b'#', ..] => starts_word() || !hash_is_syntax,
            [b';' | b'!', ..] | [b'/', b'/', ..] => starts_word(),
            _ => false,
        }
    });
    comment.map_or(text, |at| trim(&text[..at]))
}

/// Whether `line` is a Markdown code fence, copied along with the list inside it.
pub(super) fn is_fence(line: &[u8]) -> bool {
    line.strip_prefix(b"```").is_some_and(|tag| tag.iter().all(u8::is_ascii_alphanumeric))
}

/// Whether `text` holds the mark of an adblock rule that changes a page, such as `##` or `#@#`.
pub(super) fn is_cosmetic_rule(text: &[u8]) -> bool {
    memchr_iter(b'#', text).any(|at| text.get(at + 1).is_some_and(|next| b"#@?$%".contains(next)))
}

/// What follows `scheme://`.
pub(super) fn after_scheme(text: &[u8]) -> Option<&[u8]> {
    let is_scheme = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-');
    text[text.iter().take_while(is_scheme).count()..].strip_prefix(b"://")
}

/// The host of `scheme://user@host:port/path` or of `host:port/path`.
///
/// A URL parser would allocate, and would reject the second form and the wildcards of scope lists.
fn host_of_url(text: &[u8]) -> Option<&[u8]> {
    let rest = after_scheme(text);
    let has_scheme = rest.is_some();
    let rest = rest.unwrap_or(text);
    let ends_host = |byte: &u8| *byte == b'/' || has_scheme && matches!(byte, b'?' | b'#' | b'\\');
    let (mut host, path) = rest.split_at(rest.iter().position(ends_host).unwrap_or(rest.len()));
    if hides_more_names(path) || host.iter().any(u8::is_ascii_whitespace) {
        return None;
    }
    // Without a scheme, this would be a mail address.
    if has_scheme {
        host = host.rsplit(|&byte| byte == b'@').next()?;
    }
    if let Some(colon) = host.iter().position(|&byte| byte == b':') {
        host = host[colon + 1..].iter().all(u8::is_ascii_digit).then_some(&host[..colon])?;
    }
    (!host.is_empty()).then_some(host)
}

/// Whether dropping `path` could drop a second entry with it.
fn hides_more_names(path: &[u8]) -> bool {
    (0..path.len()).any(|at| match path[at] {
        b',' | b';' => path[at + 1..].starts_with(b"http"),
        byte => byte.is_ascii_whitespace(),
    })
}
