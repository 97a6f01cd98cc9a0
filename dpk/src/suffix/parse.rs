//! Reading the file of the Public Suffix List.

use alloc::format;
use core::fmt::Display;

use super::{Node, Rules, SuffixList};
use crate::name::KeyScratch;
use crate::record::KeyFlags;
use crate::{Error, ErrorKind, Quoted, Result, Timestamp};

/// The most nodes that a list may have, which is some twenty times as many as the real one has.
/// Each parent of a rule takes memory, so the file's size is no bound.
const MAX_NODES: usize = 250_000;
const MARKERS: [&str; 4] = [
    "===BEGIN ICANN DOMAINS===",
    "===END ICANN DOMAINS===",
    "===BEGIN PRIVATE DOMAINS===",
    "===END PRIVATE DOMAINS===",
];

/// Returns the rules of the ICANN section, and those of both.
pub(super) fn rules(file: &[u8]) -> Result<(Rules, Rules)> {
    if file.len() > SuffixList::MAX_BYTES {
        return Err(invalid(format_args!("it is over {} bytes", SuffixList::MAX_BYTES)));
    }
    let text = core::str::from_utf8(file).map_err(invalid)?;
    let mut icann = Rules::default();
    let mut all = Rules::default();
    let mut scratch = KeyScratch::new();
    let mut markers_seen = 0;
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let at_line = |cause: &dyn Display| invalid(format_args!("line {number}: {cause}"));
        if let Some(comment) = line.trim_start().strip_prefix("//") {
            match MARKERS.iter().position(|&marker| marker == comment.trim()) {
                Some(marker) if marker == markers_seen => markers_seen += 1,
                Some(marker) => return Err(at_line(&format!("{} is misplaced", MARKERS[marker]))),
                None => {}
            }
        } else if let Some(rule) = line.split_whitespace().next() {
            let bad_rule = |cause| at_line(&format_args!("the rule {} {cause}", Quoted(rule)));
            let (key, kind) =
                read_rule(rule, &mut scratch).ok_or_else(|| bad_rule("is unreadable"))?;
            match markers_seen {
                // This is the ICANN section.
                1 => icann.insert(key, kind),
                // This is the private section.
                3 => {}
                _ => return Err(bad_rule("is outside the ICANN and private sections")),
            }
            all.insert(key, kind);
            if all.0.len() > MAX_NODES {
                return Err(at_line(&"it has over 250,000 rules and parents of rules"));
            }
        }
    }
    match MARKERS.get(markers_seen) {
        Some(marker) => Err(invalid(format_args!("the marker {marker} is missing"))),
        None => Ok((icann, all)),
    }
}

#[derive(Clone, Copy)]
enum RuleKind {
    Plain,
    Wildcard,
    Exception,
}

fn read_rule<'a>(rule: &str, scratch: &'a mut KeyScratch) -> Option<(&'a [u8], RuleKind)> {
    let name = rule.strip_prefix('!').unwrap_or(rule);
    let (key, flags) = scratch.key_of(name.as_bytes()).ok().filter(|_| !name.ends_with('.'))?;
    let is_exception = rule.starts_with('!');
    let is_wildcard = flags == KeyFlags::WILDCARD;
    match (is_exception, is_wildcard) {
        (false, false) => Some((key, RuleKind::Plain)),
        (false, true) => Some((key, RuleKind::Wildcard)),
        (true, false) if key.contains(&b'.') => Some((key, RuleKind::Exception)),
        (true, _) => None,
    }
}

impl Rules {
    fn insert(&mut self, key: &[u8], kind: RuleKind) {
        for dot in (0..key.len()).filter(|&at| key[at] == b'.') {
            self.node(&key[..dot]).has_children = true;
        }
        let node = self.node(key);
        match kind {
            RuleKind::Plain => node.rule = true,
            RuleKind::Wildcard => node.wildcard = true,
            RuleKind::Exception => node.exception = true,
        }
    }

    fn node(&mut self, key: &[u8]) -> &mut Node {
        self.0.entry_ref(key).or_default()
    }
}

pub(super) fn version(file: &[u8]) -> Option<Timestamp> {
    let mut lines = core::str::from_utf8(file).ok()?.lines();
    let version = lines.find_map(|line| line.strip_prefix("// VERSION:"))?.trim();
    Timestamp::from_civil(jiff::civil::DateTime::strptime("%Y-%m-%d_%H-%M-%S_UTC", version).ok()?)
}

fn invalid(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidInput, format_args!("not a Public Suffix List: {cause}"))
}
