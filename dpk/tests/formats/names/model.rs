//! The rules of `spec/names.md`, a step at a time and with no thought of speed.

use dpk::Refusal;
use dpk::record::KeyFlags;

fn is_normal(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.')
}

fn labels(text: &[u8]) -> Vec<&[u8]> {
    text.split(|&byte| byte == b'.').collect()
}

/// Turns a name into its key, or a key into its name.
pub(crate) fn reversed(text: &[u8]) -> Vec<u8> {
    let mut labels = labels(text);
    labels.reverse();
    labels.join(&b'.')
}

/// Returns the normal form of `text`, which may be a single label or a public suffix.
pub(crate) fn normalise(text: &[u8]) -> Result<(String, KeyFlags), Refusal> {
    let mut text = text.to_vec();
    if text.ends_with(b".") {
        text.pop();
    }
    let mut flags = KeyFlags::EXACT;
    if text.starts_with(b"*.") {
        text.drain(..2);
        flags = KeyFlags::WILDCARD;
    }
    let mut text = String::from_utf8(text).map_err(|_| Refusal::Charset)?;
    if !text.is_ascii() {
        if text.bytes().any(|byte| byte.is_ascii() && !is_normal(byte.to_ascii_lowercase())) {
            return Err(Refusal::Charset);
        }
        text = url::Host::parse(&text).map_err(|_| Refusal::Idn)?.to_string();
    }
    text.make_ascii_lowercase();
    match faults(text.as_bytes()).first() {
        Some(&fault) => Err(fault),
        None => Ok((text, flags)),
    }
}

/// Returns everything that keeps `name` from being in normal form, in the order of the rules.
pub(crate) fn faults(name: &[u8]) -> Vec<Refusal> {
    if name.is_empty() {
        return vec![Refusal::Empty];
    }
    let mut faults = Vec::new();
    let labels = labels(name);
    for label in &labels {
        if label.is_empty() {
            faults.push(Refusal::LabelEmpty);
        }
        let mut len = 0;
        for &byte in *label {
            len += 1;
            if !is_normal(byte) {
                faults.push(Refusal::Charset);
            }
            if len == 64 {
                faults.push(Refusal::LabelLong);
            }
        }
    }
    if name.len() > 253 {
        faults.push(Refusal::NameLong);
    }
    if let [_, .., last @ [_, ..]] = labels[..]
        && last.iter().all(u8::is_ascii_digit)
    {
        faults.push(Refusal::NumericTld);
    }
    faults
}
