//! Hides possible secrets in text that an error message shows.

use super::clean::after_scheme;

/// The most bytes that are shown.
const MAX_SHOWN_LEN: usize = 512;

/// Returns `text` without the parts in which secrets are kept.
///
/// The text did not parse, so this errs on the side of hiding. It hides everything before the last
/// `@`, and everything after the start of a path, a password or a value.
pub(super) fn masked(text: &[u8]) -> Vec<u8> {
    let rest = after_scheme(text).unwrap_or(text);
    let scheme = &text[..text.len() - rest.len()];
    let is_url = !scheme.is_empty();
    let mut shown = scheme.to_vec();

    let mut host = rest;
    if let Some(at_sign) = rest.iter().rposition(|&byte| byte == b'@') {
        shown.extend_from_slice(b"***@");
        host = &rest[at_sign + 1..];
    }
    match host.windows(2).position(|pair| precedes_secret(pair[0], pair[1], is_url)) {
        Some(mark) => {
            shown.extend_from_slice(&host[..=mark]);
            shown.extend_from_slice(b"***");
        }
        None => shown.extend_from_slice(host),
    }
    shown.truncate(MAX_SHOWN_LEN);
    shown
}

/// Returns whether what follows `byte`, starting with `next`, may be a secret.
fn precedes_secret(byte: u8, next: u8, is_url: bool) -> bool {
    match byte {
        b'/' | b'#' | b'=' => true,
        b'?' => is_url,
        // A colon before a space is prose.
        b':' => next > b' ',
        // A quote before a colon ends a JSON key.
        b'"' => next == b':',
        _ => false,
    }
}
