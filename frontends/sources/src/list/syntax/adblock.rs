//! Adblock filter lists. A rule gives a name if its pattern is one whole host.

use crate::list::fault::Fault;
use crate::list::lines::{Head, Lines};
use crate::list::sink::Sink;
use crate::list::{Reason, clean};

enum Rule<'a> {
    Comment,
    Host(&'a [u8]),
    /// An exception, a cosmetic rule, or a pattern for some URLs.
    Other,
    Malformed,
}

pub(super) fn read(head: &Head, lines: Lines<'_>, sink: &mut Sink<'_>) -> Result<(), Fault> {
    // Adblock Plus takes a rule such as `banner.gif` for a piece of a URL, but DNS blockers take it
    // for a host.
    let allows_bare_names = !declares_adblock(head);
    sink.for_each(lines, |line, sink| {
        let text = clean::trim(line.text);
        match parse(text, allows_bare_names) {
            Rule::Comment => {}
            Rule::Host(name) => sink.offer(line, name)?,
            Rule::Other => sink.skip(),
            Rule::Malformed => sink.refuse(line, Reason::Syntax, text)?,
        }
        Ok(())
    })
}

/// Returns whether the file starts with a line such as `[Adblock Plus 2.0]`.
pub(in crate::list) fn declares_adblock(head: &Head) -> bool {
    let first_line = head.texts().map(clean::trim).find(|text| !clean::is_fence(text));
    first_line.is_some_and(is_header)
}

fn is_header(text: &[u8]) -> bool {
    let starts_with = |prefix: &[u8]| {
        text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    starts_with(b"[adblock") || starts_with(b"[adguard") || starts_with(b"[ublock")
}

/// Returns whether `text` could be nothing but a filter rule.
pub(super) fn is_rule(text: &[u8]) -> bool {
    text.starts_with(b"||") || text.starts_with(b"@@") || clean::is_cosmetic_rule(text)
}

fn parse(text: &[u8], allows_bare_names: bool) -> Rule<'_> {
    match text {
        [] | [b'!', ..] | [b'#', b' ', ..] | [b'#', b'#', b'#', b'#', ..] => Rule::Comment,
        [b'|', b'|', rest @ ..] => parse_anchored(rest),
        _ if is_header(text) || clean::is_fence(text) => Rule::Comment,
        _ if text.starts_with(b"@@") || clean::is_cosmetic_rule(text) => Rule::Other,
        [b'#', ..] => Rule::Comment,
        _ => {
            // A rule may spell out a whole URL, with or without the `|` that anchors its start.
            let url = text.strip_prefix(b"|").unwrap_or(text);
            match clean::after_scheme(url) {
                Some(rest) => parse_anchored(rest),
                None => parse_unanchored(clean::without_comment(text), allows_bare_names),
            }
        }
    }
}

/// Parses a rule whose pattern is anchored at a host. `text` starts with that host.
fn parse_anchored(text: &[u8]) -> Rule<'_> {
    let mut parts = clean::without_comment(text).splitn(2, |&byte| byte == b'$');
    let pattern = parts.next().unwrap_or_default();
    let options = parts.next().unwrap_or_default();
    let host_len = pattern.iter().take_while(|byte| !b"^/|:?".contains(byte)).count();
    let (host, rest) = pattern.split_at(host_len);

    let cancels_a_rule = options.split(|&byte| byte == b',').any(|option| option == b"badfilter");
    let is_whole_host = match rest {
        // `||ads.` matches the start of any number of names.
        b"" => !host.ends_with(b"."),
        b"^" | b"^|" | b"|" | b"/" => true,
        _ => false,
    };
    if is_whole_host && !cancels_a_rule { Rule::Host(host) } else { Rule::Other }
}

fn parse_unanchored(text: &[u8], allows_bare_names: bool) -> Rule<'_> {
    let pattern = text.split(|&byte| byte == b'$').next().unwrap_or(text);
    let may_be_regex = text.starts_with(b"/");
    if !may_be_regex && pattern.iter().any(u8::is_ascii_whitespace) {
        return Rule::Malformed;
    }
    let name = text.strip_suffix(b"^").unwrap_or(text);
    // Patterns such as `-ads.js` and `banner.` are meant to match within a longer URL.
    let is_fragment = matches!(name, [b'-' | b'_', ..] | [.., b'.' | b'-' | b'_']);
    let is_bare_name = !is_fragment && clean::name_in(name) == name && clean::looks_like_name(name);
    if allows_bare_names && is_bare_name { Rule::Host(name) } else { Rule::Other }
}
