//! One rule of an adblock filter list.

use crate::list::clean;
use crate::list::url::after_scheme;

/// The options with which a rule still blocks a whole host. Any other narrows it to some requests,
/// or makes it change them instead.
const WHOLE_HOST_OPTIONS: [&[&str]; 5] =
    [&["important"], &["third-party", "3p"], &["document", "doc"], &["all"], &["popup"]];

/// How the files end that filter lists block by name. None is a top-level domain.
const FILE_ENDINGS: &[&str] = &[
    ".asp", ".aspx", ".css", ".gif", ".htm", ".html", ".jpeg", ".jpg", ".js", ".json", ".php",
    ".png", ".svg", ".swf", ".webp",
];

pub(super) enum Rule<'a> {
    Comment,
    Host(HostRule<'a>),
    /// A cosmetic rule, or one for only some URLs or requests.
    Other,
    Malformed,
}

/// A rule about all of one host, and the hosts below it.
pub(super) struct HostRule<'a> {
    pub(super) host: &'a [u8],
    /// A bit for each of [`WHOLE_HOST_OPTIONS`] that the rule has.
    pub(super) options: u8,
    /// Whether it starts with `@@`.
    pub(super) is_exception: bool,
    /// Whether it has `badfilter`, and so cancels the rule that is the same without that option.
    pub(super) is_cancellation: bool,
}

impl HostRule<'_> {
    /// Returns whether the rule wins over exceptions that are not important too.
    pub(super) fn is_important(&self) -> bool {
        self.options & 1 == 1
    }

    /// Returns whether the rule holds however the host is asked for.
    pub(super) fn is_unconditional(&self) -> bool {
        const THIRD_PARTY_OR_POPUP: u8 = 0b1_0010;
        self.options & THIRD_PARTY_OR_POPUP == 0
    }
}

impl<'a> Rule<'a> {
    /// Adblock Plus takes a rule such as `ads.example` for a piece of a URL, but DNS blockers take it
    /// for a host, and so does this if `allows_bare_names`.
    pub(super) fn parse(text: &'a [u8], allows_bare_names: bool) -> Self {
        match text {
            [] | [b'!', ..] | [b'#', b' ', ..] | [b'#', b'#', b'#', b'#', ..] => Self::Comment,
            [b'|', b'|', rest @ ..] => Self::parse_anchored(rest),
            [b'@', b'@', rest @ ..] if !rest.starts_with(b"@@") => {
                match Self::parse(rest, allows_bare_names) {
                    Self::Host(rule) => Self::Host(HostRule { is_exception: true, ..rule }),
                    _ => Self::Other,
                }
            }
            _ if is_header(text) || clean::is_fence(text) => Self::Comment,
            _ if clean::is_cosmetic_rule(text) => Self::Other,
            [b'#', ..] => Self::Comment,
            _ => {
                // A rule may spell out a whole URL, with or without the `|` that anchors its start.
                let url = text.strip_prefix(b"|").unwrap_or(text);
                match after_scheme(url) {
                    Some(rest) => Self::parse_anchored(rest),
                    None => Self::parse_unanchored(clean::without_comment(text), allows_bare_names),
                }
            }
        }
    }

    /// Parses a rule whose pattern is anchored at a host. `text` starts with that host.
    fn parse_anchored(text: &'a [u8]) -> Self {
        let (pattern, options) = split_options(clean::without_comment(text));
        let host_len = pattern.iter().take_while(|byte| !b"^/|:?".contains(byte)).count();
        let (host, rest) = pattern.split_at(host_len);
        let is_whole_host = match rest {
            // `||ads.` matches the start of any number of names.
            b"" => !host.ends_with(b"."),
            b"^" | b"^|" | b"|" | b"/" => true,
            _ => false,
        };
        if is_whole_host && !clean::is_address(host) {
            Self::for_host(host, options)
        } else {
            Self::Other
        }
    }

    fn parse_unanchored(text: &'a [u8], allows_bare_names: bool) -> Self {
        let (pattern, options) = split_options(text);
        let may_be_regex = text.starts_with(b"/");
        if !may_be_regex && pattern.iter().any(u8::is_ascii_whitespace) {
            return Self::Malformed;
        }
        let name = pattern.strip_suffix(b"^").unwrap_or(pattern);
        // Patterns such as `-ads.js` and `banner.` are meant to match within a longer URL.
        let is_fragment = matches!(name, [b'-' | b'_', ..] | [.., b'.' | b'-' | b'_']);
        if allows_bare_names
            && !is_fragment
            && !has_file_ending(name)
            && clean::is_plausible_name(name)
        {
            Self::for_host(name, options)
        } else {
            Self::Other
        }
    }

    fn for_host(host: &'a [u8], options: &[u8]) -> Self {
        let mut rule = HostRule { host, options: 0, is_exception: false, is_cancellation: false };
        let options = options.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
        for option in options.filter(|option| !option.is_empty()) {
            let is = |spelling: &&str| option.eq_ignore_ascii_case(spelling.as_bytes());
            match WHOLE_HOST_OPTIONS.iter().position(|spellings| spellings.iter().any(is)) {
                Some(bit) => rule.options |= 1 << bit,
                None if is(&"badfilter") => rule.is_cancellation = true,
                None => return Self::Other,
            }
        }
        Self::Host(rule)
    }
}

/// Returns whether `text` ends like the name of a file, as `banner.png` does.
#[inline]
pub(in crate::list) fn has_file_ending(text: &[u8]) -> bool {
    FILE_ENDINGS.iter().any(|ending| text.ends_with(ending.as_bytes()))
}

fn split_options(text: &[u8]) -> (&[u8], &[u8]) {
    match text.iter().position(|&byte| byte == b'$') {
        Some(dollar) => (&text[..dollar], &text[dollar + 1..]),
        None => (text, b""),
    }
}

/// Returns whether `text` is a line such as `[Adblock Plus 2.0]`.
pub(super) fn is_header(text: &[u8]) -> bool {
    ["[adblock", "[adguard", "[ublock"].iter().any(|start| clean::starts_with_any_case(text, start))
}
