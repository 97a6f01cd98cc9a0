//! Reads DNS records as zone files, dig, massdns and dnsx write them. Each line shows by itself
//! which tool wrote it.

use std::borrow::Cow;
use std::net::SocketAddr;

use super::address::parse_address;
use super::json;
use super::record::DnsRecord;
use crate::list::clean;
use crate::list::fault::Fault;
use crate::list::lines::{Line, Lines};
use crate::list::sink::PairSink;
use crate::list::syntax::zone::{self, ZoneParser};

const ESCAPE: u8 = 0x1b;

pub(super) fn read(lines: Lines<'_>, sink: &mut PairSink<'_>) -> Result<(), Fault> {
    let mut zone = ZoneParser::default();
    sink.for_each(lines, |line, sink| {
        let text = without_colours(clean::trim(line.text));
        if text.starts_with(b"{") {
            json::read(line, &text, sink)
        } else if let Some(dnsx) = DnsxLine::parse(&text) {
            dnsx.offer(line, sink)
        } else if is_massdns_header(&text) {
            Ok(())
        } else {
            read_zone_line(&mut zone, line, sink)
        }
    })?;
    zone.finish()
}

/// Returns whether `line` is a DNS record that could not also be a row of a table.
pub(super) fn is_record(line: &[u8]) -> bool {
    let text = without_colours(clean::trim(line));
    if text.starts_with(b"{\"") {
        return true;
    }
    let first_word = clean::words(&text).next().unwrap_or_default();
    if parse_address(first_word).is_some() || text.contains(&b',') {
        return false;
    }
    DnsxLine::parse(&text).is_some() || (zone::is_entry(line) && clean::looks_like_name(first_word))
}

fn read_zone_line(
    zone: &mut ZoneParser,
    line: Line<'_>,
    sink: &mut PairSink<'_>,
) -> Result<(), Fault> {
    let Some(record) = zone.read_line(line, sink)? else { return Ok(()) };
    let data = if record.is(b"CNAME") {
        Cow::Owned(zone.absolute(record.data, line.number)?)
    } else {
        Cow::Borrowed(record.data)
    };
    DnsRecord { owner: zone.owner(), kind: record.kind, data: &data }.offer(line, sink)
}

/// A line of dnsx: `host [A] [192.0.2.1]`, or from older versions `host [192.0.2.1]`.
struct DnsxLine<'a> {
    host: &'a [u8],
    /// The rest of the line, which is fields in brackets.
    fields: &'a [u8],
}

impl<'a> DnsxLine<'a> {
    fn parse(text: &'a [u8]) -> Option<Self> {
        let host_len = text.iter().position(u8::is_ascii_whitespace)?;
        let (host, fields) = text.split_at(host_len);
        let is_comment = host.starts_with(b";") || host.starts_with(b"#");
        let has_bracket = fields.trim_ascii_start().starts_with(b"[");
        (has_bracket && !is_comment).then_some(Self { host, fields })
    }

    fn offer(&self, line: Line<'_>, sink: &mut PairSink<'_>) -> Result<(), Fault> {
        let mut fields = self
            .fields
            .split(|byte| matches!(byte, b'[' | b']'))
            .map(<[u8]>::trim_ascii)
            .filter(|field| !field.is_empty());
        let first = fields.next().unwrap_or_default();
        let states_type = first.iter().all(u8::is_ascii_uppercase);
        if states_type {
            let values = fields.next().unwrap_or_default();
            for data in values.split(|&byte| byte == b',') {
                DnsRecord { owner: self.host, kind: first, data: data.trim_ascii() }
                    .offer(line, sink)?;
            }
        } else {
            // Without a type, only addresses can be used. A name might be that of a CNAME, NS or MX
            // record.
            for data in first.split(|&byte| byte == b',') {
                DnsRecord { owner: self.host, kind: b"A", data }.offer(line, sink)?;
            }
        }
        Ok(())
    }
}

/// Recognises `192.0.2.53:53 1790000000 NOERROR example.com. IN A`, and the question alone.
fn is_massdns_header(text: &[u8]) -> bool {
    let words: Vec<&[u8]> = clean::words(text).take(4).collect();
    match words[..] {
        [owner, b"IN", b"A" | b"AAAA" | b"CNAME"] => owner.ends_with(b"."),
        [resolver, ..] => {
            str::from_utf8(resolver).is_ok_and(|resolver| resolver.parse::<SocketAddr>().is_ok())
        }
        [] => false,
    }
}

/// Strips terminal escape codes, since dnsx colours its output even in a pipe.
fn without_colours(text: &[u8]) -> Cow<'_, [u8]> {
    if text.contains(&ESCAPE) {
        Cow::Owned(anstream::adapter::strip_bytes(text).into_vec())
    } else {
        Cow::Borrowed(text)
    }
}
