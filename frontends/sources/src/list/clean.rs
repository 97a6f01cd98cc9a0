//! Finds the name in what a person wrote, which may have spaces, quotes, a comment or the other
//! parts of a URL around it.

use dpk::{Error, ErrorKind, Name, Quoted, Result};
use memchr::memchr_iter;

use super::mask::masked;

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
/// Fails with [`InvalidArgument`](ErrorKind::InvalidArgument) if `text` holds no name. Any
/// credentials in `text` are masked in the message.
pub fn parse_name(text: &str) -> Result<Name> {
    let name = String::from_utf8_lossy(name_in(text.as_bytes()));
    Name::parse(&name).map_err(|refusal| {
        let shown = Quoted(masked(text.as_bytes()));
        let message = format_args!("{shown} is not a name: {}", refusal.explanation());
        Error::new(ErrorKind::InvalidArgument, message)
    })
}

/// Returns the name in `text`, without spaces, quotes, a comment, or the other parts of a URL.
///
/// The result is empty for a blank or a comment. Text that cannot be cleaned is returned as it is,
/// for the normaliser to refuse.
pub(super) fn name_in(text: &[u8]) -> &[u8] {
    let text = without_quotes(without_comment(text));
    host_of_url(text).unwrap_or(text)
}

/// Drops a pair of quotes around `text`, and the white space inside them.
pub(super) fn without_quotes(text: &[u8]) -> &[u8] {
    match text {
        [b'"', quoted @ .., b'"'] | [b'\'', quoted @ .., b'\''] => trim(quoted),
        _ => text,
    }
}

/// Splits `text` at white space.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Returns whether the byte at `index` is the first of `text` or follows white space.
pub(super) fn starts_word(text: &[u8], index: usize) -> bool {
    index == 0 || text[index - 1].is_ascii_whitespace()
}

/// Returns whether `text` is evidence of a list of names. A number such as `1.5e3` is a valid name,
/// but is no evidence.
pub(super) fn looks_like_name(text: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(name_in(text)) else { return false };
    let Ok(name) = Name::parse(text) else { return false };
    let Some((_, tld)) = name.as_str().rsplit_once('.') else { return false };
    tld.starts_with(|first: char| first.is_ascii_alphabetic())
}

/// Trims white space. That includes the invisible characters that come with text from web pages,
/// and the byte order marks that joining files leaves behind.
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
    for (index, byte) in text.iter().enumerate() {
        let starts_comment = match byte {
            b'#' => !hash_is_syntax || starts_word(text, index),
            b';' | b'!' => starts_word(text, index),
            b'/' => text[index..].starts_with(b"//") && starts_word(text, index),
            _ => false,
        };
        if starts_comment {
            return trim(&text[..index]);
        }
    }
    text
}

/// Returns whether `line` is a Markdown code fence, which was copied along with the list inside it.
pub(super) fn is_fence(line: &[u8]) -> bool {
    let Some(language) = line.strip_prefix(b"```") else { return false };
    language.iter().all(u8::is_ascii_alphanumeric)
}

/// Returns whether `text` holds the mark of an adblock rule that changes a page, such as `##` or
/// `#@#`.
pub(super) fn is_cosmetic_rule(text: &[u8]) -> bool {
    memchr_iter(b'#', text)
        .any(|hash| matches!(text.get(hash + 1), Some(b'#' | b'@' | b'?' | b'$' | b'%')))
}

/// Returns what follows `scheme://`, if `text` starts with a scheme.
pub(super) fn after_scheme(text: &[u8]) -> Option<&[u8]> {
    let is_in_scheme = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-');
    let scheme_len = text.iter().take_while(|&&byte| is_in_scheme(byte)).count();
    text[scheme_len..].strip_prefix(b"://")
}

/// Returns the host of `scheme://user@host:port/path` or of `host:port/path`.
///
/// A URL parser would allocate, and would reject the second form and the wildcards of scope lists.
fn host_of_url(text: &[u8]) -> Option<&[u8]> {
    let after_scheme = after_scheme(text);
    let has_scheme = after_scheme.is_some();
    let rest = after_scheme.unwrap_or(text);

    let ends_host =
        |&byte: &u8| byte == b'/' || (has_scheme && matches!(byte, b'?' | b'#' | b'\\'));
    let host_len = rest.iter().position(ends_host).unwrap_or(rest.len());
    let (mut host, path) = rest.split_at(host_len);
    if may_hide_another_entry(path) || host.iter().any(u8::is_ascii_whitespace) {
        return None;
    }
    // Without a scheme, `user@host` is a mail address, which is left for the normaliser to refuse.
    if has_scheme {
        host = host.rsplit(|&byte| byte == b'@').next()?;
    }
    if let Some(colon) = host.iter().position(|&byte| byte == b':') {
        let port = &host[colon + 1..];
        if !port.iter().all(u8::is_ascii_digit) {
            return None;
        }
        host = &host[..colon];
    }
    (!host.is_empty()).then_some(host)
}

/// Returns whether dropping `path` could drop a second entry of the list with it.
fn may_hide_another_entry(path: &[u8]) -> bool {
    path.iter().enumerate().any(|(index, byte)| match byte {
        b',' | b';' => path[index + 1..].starts_with(b"http"),
        _ => byte.is_ascii_whitespace(),
    })
}
