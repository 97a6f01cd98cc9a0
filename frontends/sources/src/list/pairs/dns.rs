//! DNS records as text. Each line shows by itself which tool wrote it.

use std::borrow::Cow;
use std::net::SocketAddr;

use super::{Value, address, json};
use crate::list::fault::Fault;
use crate::list::lines::{Line, Lines};
use crate::list::sink::PairSink;
use crate::list::syntax::zone::{self, Zone};
use crate::list::{Reason, clean};

pub(super) fn read(lines: Lines<'_>, sink: &mut PairSink<'_>) -> Result<(), Fault> {
    let mut zone = Zone::default();
    sink.for_each(lines, |line, sink| {
        let text = without_colours(clean::trim(line.text));
        if text.starts_with(b"{") {
            json::read(line, &text, sink)
        } else if let Some((host, fields)) = bracketed(&text) {
            read_dnsx(line, host, fields, sink)
        } else if is_massdns_header(&text) {
            Ok(())
        } else if let Some(record) = zone.read_line(line, sink)? {
            let is_alias = record.kind.eq_ignore_ascii_case(b"CNAME");
            let target = is_alias.then(|| zone.absolute(record.data, line.number)).transpose()?;
            offer(line, [&zone.owner, record.kind, target.as_deref().unwrap_or(record.data)], sink)
        } else {
            Ok(())
        }
    })?;
    zone.finish()
}

/// Whether `line` could not be a row of a table.
pub(super) fn is_record(line: &[u8]) -> bool {
    let text = without_colours(clean::trim(line));
    let starts_with_address = words(&text).next().and_then(address).is_some();
    text.starts_with(b"{\"")
        || !starts_with_address
            && !text.contains(&b',')
            && (bracketed(&text).is_some()
                || zone::is_entry(line)
                    && clean::looks_like_name(words(&text).next().unwrap_or_default()))
}

/// Offers a record's owner and data, if its type is one of the three.
pub(super) fn offer(
    line: Line<'_>,
    [owner, kind, data]: [&[u8]; 3],
    sink: &mut PairSink<'_>,
) -> Result<(), Fault> {
    match (&kind.to_ascii_uppercase()[..], address(data)) {
        (b"CNAME", _) => sink.offer(line, owner, Value::Target(data)),
        (b"A" | b"AAAA", Some(address)) => sink.offer(line, owner, Value::Address(address)),
        (b"A" | b"AAAA", None) => sink.refuse(line, Reason::NoAddress, line.text),
        // The type is on a later line, within parentheses.
        (b"", _) => sink.refuse(line, Reason::Syntax, owner),
        _ => {
            sink.skip();
            Ok(())
        }
    }
}

/// `host [A] [192.0.2.1]`, and from older versions `host [192.0.2.1]`.
fn read_dnsx(
    line: Line<'_>,
    host: &[u8],
    fields: &[u8],
    sink: &mut PairSink<'_>,
) -> Result<(), Fault> {
    let mut fields = fields
        .split(|byte| b"[]".contains(byte))
        .map(<[u8]>::trim_ascii)
        .filter(|it| !it.is_empty());
    let first = fields.next().unwrap_or_default();
    if first.iter().all(u8::is_ascii_uppercase) {
        let mut data = fields.next().unwrap_or_default().split(|&byte| byte == b',');
        data.try_for_each(|data| offer(line, [host, first, data.trim_ascii()], sink))
    } else {
        // A bare name may be that of a CNAME, NS or MX record.
        first.split(|&byte| byte == b',').try_for_each(|data| offer(line, [host, b"A", data], sink))
    }
}

/// The first word and the rest, if that starts with a bracket.
fn bracketed(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (host, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace)?);
    (rest.trim_ascii_start().starts_with(b"[")
        && !host.starts_with(b";")
        && !host.starts_with(b"#"))
    .then_some((host, rest))
}

/// `192.0.2.53:53 1790000000 NOERROR example.com. IN A`, or just the question.
fn is_massdns_header(text: &[u8]) -> bool {
    let is_resolver = |word| str::from_utf8(word).is_ok_and(|it| it.parse::<SocketAddr>().is_ok());
    match Vec::from_iter(words(text).take(4))[..] {
        [owner, b"IN", b"A" | b"AAAA" | b"CNAME"] => owner.ends_with(b"."),
        [first, ..] => is_resolver(first),
        [] => false,
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// dnsx colours its output even in a pipe.
fn without_colours(text: &[u8]) -> Cow<'_, [u8]> {
    if text.contains(&0x1b) {
        anstream::adapter::strip_bytes(text).into_vec().into()
    } else {
        text.into()
    }
}
