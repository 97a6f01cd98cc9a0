//! What a name looks like to its reader.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use unicode_normalization::char::is_combining_mark;

/// The name in Unicode, if it is international. Invalid ones are decoded too: a phisher's may be.
#[inline]
pub(super) fn decoded(name: &str) -> Option<String> {
    let decode = |label: &str| {
        label
            .strip_prefix("xn--")
            .and_then(idna::punycode::decode_to_string)
            .unwrap_or(label.into())
    };
    // Few names have two hyphens in a row, and this test is the quicker.
    let may_be = name.as_bytes().windows(2).any(|pair| pair == b"--") && name.contains("xn--");
    may_be.then(|| Vec::from_iter(name.split('.').map(decode)).join("."))
}

/// `text` in the ASCII letters that it can be confused with, by UTS #39 and without accents. A letter that
/// resembles none becomes `~`, and any other such character a hyphen, since a word may end there.
pub(super) fn latin(text: &str) -> String {
    let skeleton = |text: String| {
        let letters = unicode_security::skeleton(&text).filter(|&it| !is_combining_mark(it));
        Some(String::from_iter(letters).to_lowercase())
            .filter(|it| it.bytes().all(|it| it.is_ascii_alphanumeric()))
    };
    let of = |it: char| match it.is_ascii() {
        true => it.to_string(),
        // Small Cyrillic letters such as т look like Latin capitals, which the table keeps apart.
        false => skeleton(it.to_string())
            .or_else(|| skeleton(it.to_uppercase().to_string()))
            .unwrap_or(if it.is_lowercase() { "~" } else { "-" }.into()),
    };
    text.chars().map(of).collect()
}

/// An ASCII label with one spelling for all that look alike, and without hyphens. It only ever makes two
/// letters of one, so that the shape of a word is within the shape of any text that holds it.
#[inline]
pub(super) fn shape<'a>(text: &[u8], buffer: &'a mut [u8; 128]) -> &'a [u8] {
    let mut len = 0;
    for &byte in text.iter().take(63) {
        let (letters, count) = SHAPES[usize::from(byte)];
        buffer[len..len + 2].copy_from_slice(&letters);
        len += usize::from(count);
    }
    &buffer[..len]
}

static SHAPES: [([u8; 2], u8); 256] = {
    let mut shapes = [([0; 2], 0); 256];
    let mut byte = 0;
    while byte < 256 {
        shapes[byte] = match byte as u8 {
            b'-' | b'_' => ([0; 2], 0),
            b'm' => (*b"rn", 2),
            b'w' => (*b"vv", 2),
            b'0' => (*b"o ", 1),
            b'1' | b'i' => (*b"l ", 1),
            b'3' => (*b"e ", 1),
            b'4' => (*b"a ", 1),
            b'5' => (*b"s ", 1),
            other => ([other; 2], 1),
        };
        byte += 1;
    }
    shapes
};
