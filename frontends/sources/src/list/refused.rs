use std::borrow::Cow;
use std::fmt;

use dpk::{Quoted, Refusal};

use super::clean::after_scheme;

/// How much of a refused text a sample keeps.
const SAMPLE_LEN: usize = 512;

/// Why a line was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The text in the place of a name is not one.
    Name(Refusal),
    /// The line is 1 MiB or longer.
    LineLong,
    /// The line breaks the syntax of the format.
    Syntax,
    /// The row or JSON value lacks the column of names.
    NoColumn,
    /// The row holds a name, but is a title above the table.
    AboveHeader,
    /// The line is a zone file's `$INCLUDE` or `$GENERATE`.
    Directive,
    /// The line should pair a name with an IP address, and has none.
    NoAddress,
}

impl Reason {
    /// The reason's spelling in files and messages.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Name(refusal) => refusal.as_str(),
            Self::LineLong => "line-long",
            Self::Syntax => "syntax",
            Self::NoColumn => "no-column",
            Self::AboveHeader => "above-header",
            Self::Directive => "directive",
            Self::NoAddress => "no-address",
        }
    }

    /// The reason in plain words.
    pub const fn explanation(self) -> &'static str {
        match self {
            Self::Name(refusal) => refusal.explanation(),
            Self::LineLong => "it is 1 MiB or longer",
            Self::Syntax => "it is not in the list's format",
            Self::NoColumn => "it lacks the column of names",
            Self::AboveHeader => "it is above the table's header",
            Self::Directive => "it is a directive whose names are not in the file",
            Self::NoAddress => "it has no valid IP address",
        }
    }
}

impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Self {
        Self::Name(refusal)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A line that should have given a name and did not.
///
/// `Display` and `Debug` are safe to print: they show only the part at fault, escaped, and
/// without a URL's user, password, path or query.
#[derive(Clone, PartialEq, Eq)]
pub struct RefusedLine<'a> {
    line: u64,
    reason: Reason,
    text: Cow<'a, [u8]>,
    /// The part of the line to show; empty if none is known to be harmless.
    culprit: Cow<'a, [u8]>,
}

impl<'a> RefusedLine<'a> {
    pub(super) fn new(line: u64, reason: Reason, text: &'a [u8], culprit: &'a [u8]) -> Self {
        Self { line, reason, text: text.into(), culprit: culprit.into() }
    }

    /// The line's number, from 1. For a CSV row of several lines, that of the first.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Why it was refused. For a line of several names, why the first of them to fail was.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The line as the file has it, credentials included, without its line end. Of a line that is
    /// [too long](Reason::LineLong), the start.
    ///
    /// In the [samples](super::Tally::samples) of a tally, only what `Display` shows.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub(super) fn to_sample(&self) -> RefusedLine<'static> {
        let shown = Cow::<[u8]>::Owned(masked(&self.culprit));
        RefusedLine { line: self.line, reason: self.reason, text: shown.clone(), culprit: shown }
    }
}

impl fmt::Display for RefusedLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: ", self.line)?;
        if !self.culprit.is_empty() {
            write!(f, "{}: ", Quoted(masked(&self.culprit)))?;
        }
        f.write_str(self.reason.explanation())
    }
}

impl fmt::Debug for RefusedLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// `text` without the places where secrets are kept. It did not parse, so this errs on the side of
/// hiding: all before the last `@`, and all after the start of a path, a password or a value.
pub(super) fn masked(text: &[u8]) -> Vec<u8> {
    let rest = after_scheme(text).unwrap_or(text);
    let mut shown = text[..text.len() - rest.len()].to_vec();
    let host = rest.rsplit(|&byte| byte == b'@').next().unwrap_or(rest);
    if host.len() < rest.len() {
        shown.extend_from_slice(b"***@");
    }
    let is_url = rest.len() < text.len();
    let starts_secret = |pair: &[u8]| match pair {
        [b'?', _] => is_url,
        // A colon before a space is prose, unless it ends a JSON key.
        _ => matches!(pair, [b'/' | b'#' | b'=', _] | [b':', b'!'..=u8::MAX] | [b'"', b':']),
    };
    match host.windows(2).position(starts_secret) {
        Some(mark) => shown.extend(host[..=mark].iter().chain(b"***")),
        None => shown.extend_from_slice(host),
    }
    shown.truncate(SAMPLE_LEN);
    shown
}
