//! DNS zone files (RFC 1035, section 5). The names are the owners of the records.

use dpk::Quoted;

use crate::list::fault::Fault;
use crate::list::lines::{Line, Lines};
use crate::list::refused::masked;
use crate::list::sink::Sink;
use crate::list::{Reason, clean};

/// Room for any name in Unicode. An origin is copied for each owner, so it must stay short.
const MAX_ORIGIN_LEN: usize = 1024;
const CLASSES: &[&[u8]] = &[b"IN", b"CH", b"HS"];

pub(super) fn read(lines: Lines<'_>, sink: &mut Sink<'_>) -> Result<(), Fault> {
    // An owner's records come together, and one offer is enough.
    let mut zone = Zone::default();
    let mut offered = Vec::new();
    sink.for_each(lines, |line, sink| {
        match zone.read_line(line, sink)? {
            Some(record) if record.has_hashed_owner() => sink.skip(),
            Some(record) if record.states_owner && !zone.owner.eq_ignore_ascii_case(&offered) => {
                offered.clone_from(&zone.owner);
                sink.offer(line, &zone.owner)?;
            }
            _ => {}
        }
        Ok(())
    })?;
    zone.finish()
}

/// Whether `line` could be nothing but a directive or a record.
pub(in crate::list) fn is_entry(line: &[u8]) -> bool {
    let mut words = words(line);
    let has_owner = !line.first().is_some_and(u8::is_ascii_whitespace);
    if has_owner && words.next().is_some_and(|first| matches!(first, b"$ORIGIN" | b"$TTL")) {
        return true;
    }
    let common: [&[u8]; 8] = [b"A", b"AAAA", b"CNAME", b"DS", b"MX", b"NS", b"SOA", b"TXT"];
    Record::parse(words).is_some_and(|record| common.iter().any(|kind| record.is(kind)))
}

#[derive(Default)]
pub(in crate::list) struct Zone {
    /// With its final dot.
    origin: Option<Vec<u8>>,
    /// The owner of the last record that had one, with its final dot.
    pub(in crate::list) owner: Vec<u8>,
    /// The line of a parenthesis that is still open.
    open_since: Option<u64>,
}

impl Zone {
    /// The record that starts on `line`, if one does.
    pub(in crate::list) fn read_line<'a, K>(
        &mut self,
        line: Line<'a>,
        sink: &mut Sink<'_, K>,
    ) -> Result<Option<Record<'a>>, Fault> {
        let text = clean::without_bom(line.text);
        let continues_record = self.open_since.is_some();
        self.track_parentheses(line.number, text)?;
        let mut words = words(text).peekable();
        let Some(&first) = words.peek() else { return Ok(None) };
        if continues_record || first.starts_with(b"#") || clean::is_fence(first) {
            return Ok(None);
        }
        if first.starts_with(b"$") {
            return self.read_directive(line, first, words.nth(1), sink).map(|()| None);
        }

        // massdns may indent its records. No TTL, class or type ends in a dot.
        let owner = words.next_if(|_| !text[0].is_ascii_whitespace() || first.ends_with(b"."));
        // After an opening parenthesis, even the type may be on a later line.
        let record = Record::parse(words).or(self.open_since.map(|_| Record::default()));
        let Some(record) = record.filter(|_| owner.is_some() || !self.owner.is_empty()) else {
            return sink.refuse(line, Reason::Syntax, first).map(|()| None);
        };
        if let Some(owner) = owner {
            qualify(owner, self.origin.as_deref(), line.number, &mut self.owner)?;
        }
        if record.is(b"SOA") && self.origin.is_none() {
            self.set_origin(self.owner.clone(), line.number)?;
        }
        Ok(Some(Record { states_owner: owner.is_some(), ..record }))
    }

    /// `name` with its origin.
    pub(in crate::list) fn absolute(&self, name: &[u8], line: u64) -> Result<Vec<u8>, Fault> {
        let mut absolute = Vec::new();
        qualify(name, self.origin.as_deref(), line, &mut absolute).map(|()| absolute)
    }

    pub(in crate::list) fn finish(self) -> Result<(), Fault> {
        self.open_since.map_or(Ok(()), |line| Err(unclosed(line)))
    }

    fn read_directive<K>(
        &mut self,
        line: Line<'_>,
        directive: &[u8],
        argument: Option<&[u8]>,
        sink: &mut Sink<'_, K>,
    ) -> Result<(), Fault> {
        match (&directive.to_ascii_uppercase()[..], argument) {
            (b"$ORIGIN", Some(name)) => {
                // The first origin has nothing to be relative to, so its dot may be missing.
                let mut origin = Vec::new();
                qualify(name, self.origin.as_deref().or(Some(b".")), line.number, &mut origin)?;
                self.set_origin(origin, line.number)
            }
            (b"$TTL" | b"$DATE", _) => Ok(()),
            (b"$INCLUDE" | b"$GENERATE", _) => sink.refuse(line, Reason::Directive, directive),
            _ => sink.refuse(line, Reason::Syntax, directive),
        }
    }

    fn set_origin(&mut self, origin: Vec<u8>, line: u64) -> Result<(), Fault> {
        if origin.len() > MAX_ORIGIN_LEN {
            return Err(Fault::Unusable(format!("line {line}: the origin is too long for a name")));
        }
        self.origin = Some(origin);
        Ok(())
    }

    fn track_parentheses(&mut self, line: u64, text: &[u8]) -> Result<(), Fault> {
        if memchr::memchr2(b'(', b')', text).is_none() || text.starts_with(b"#") {
            return Ok(());
        }
        for token in Tokens(text) {
            match (token, self.open_since) {
                (b"(", None) => self.open_since = Some(line),
                (b"(", Some(earlier)) => return Err(unclosed(earlier)),
                (b")", _) => self.open_since = None,
                _ => {}
            }
        }
        Ok(())
    }
}

fn unclosed(line: u64) -> Fault {
    Fault::Unusable(format!("line {line}: a parenthesis is never closed"))
}

/// Sets `absolute` to `name` with its origin and final dot.
fn qualify(
    name: &[u8],
    origin: Option<&[u8]>,
    line: u64,
    absolute: &mut Vec<u8>,
) -> Result<(), Fault> {
    let parts: [&[u8]; 3] = match (name, origin) {
        ([.., b'.'], _) => [name, b"", b""],
        (b"@", Some(origin)) => [origin, b"", b""],
        (_, Some(b".")) => [name, b".", b""],
        (_, Some(origin)) => [name, b".", origin],
        (_, None) => {
            return Err(Fault::Unusable(format!(
                "line {line}: {} is relative to an origin that the file does not state; start it \
                 with a line such as \"$ORIGIN example.com.\", or \"$ORIGIN .\" if its names are \
                 whole",
                Quoted(masked(name)),
            )));
        }
    };
    absolute.clear();
    absolute.extend(parts.into_iter().flatten());
    Ok(())
}

/// The type of a record and the first word of its data.
#[derive(Clone, Copy, Default)]
pub(in crate::list) struct Record<'a> {
    pub(in crate::list) kind: &'a [u8],
    pub(in crate::list) data: &'a [u8],
    states_owner: bool,
}

impl<'a> Record<'a> {
    /// Parses what follows the owner: a TTL and a class, each optional, then the type and data.
    fn parse(mut words: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let is_ttl = |word: &[u8]| {
            word.first().is_some_and(u8::is_ascii_digit)
                && word.iter().all(u8::is_ascii_alphanumeric)
        };
        let is_class = |word: &[u8]| CLASSES.iter().any(|class| class.eq_ignore_ascii_case(word));
        let kind = words.by_ref().take(3).find(|word| !is_ttl(word) && !is_class(word))?;
        let is_type = kind.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-');
        words.next().filter(|_| is_type).map(|data| Self { kind, data, states_owner: false })
    }

    fn is(self, kind: &[u8]) -> bool {
        self.kind.eq_ignore_ascii_case(kind)
    }

    /// NSEC3 records and their signatures belong to the hash of a name.
    fn has_hashed_owner(self) -> bool {
        self.is(b"NSEC3") || self.is(b"RRSIG") && self.data.eq_ignore_ascii_case(b"NSEC3")
    }
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    Tokens(line).filter(|token| !matches!(token, [b'(' | b')']))
}

/// The words and parentheses of a line, up to its comment.
struct Tokens<'a>(&'a [u8]);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0.trim_ascii_start();
        let len = match text.first()? {
            b';' => return None,
            b'(' | b')' => 1,
            _ => word_len(text),
        };
        let (token, rest) = text.split_at(len);
        self.0 = rest;
        Some(token)
    }
}

fn word_len(text: &[u8]) -> usize {
    let mut quoted = false;
    let mut escaped = false;
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            b' ' | b'\t' | b';' | b'(' | b')' if !quoted => return at,
            _ => {}
        }
    }
    text.len()
}
