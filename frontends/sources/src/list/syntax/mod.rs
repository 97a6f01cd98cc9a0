//! A parser for each format, and the guess at a file's format that error messages offer as advice.

mod adblock;
mod csv;
mod hosts;
mod jsonl;
pub(super) mod zone;

use dpk::{Error, ErrorKind};

pub(super) use self::adblock::declares_adblock;
use super::fault::Fault;
use super::lines::{Head, Splitter};
use super::sink::Sink;
use super::{Column, Format, clean};

pub(super) fn read(
    format: Format,
    column: Option<&Column>,
    head: &Head,
    rest: Splitter,
    sink: &mut Sink<'_>,
) -> Result<(), Fault> {
    let lines = head.followed_by(rest);
    match format {
        Format::Lines => sink.for_each(lines, |line, sink| sink.offer_raw(line, line.text)),
        Format::Csv => csv::read(head, lines, column, sink),
        Format::Hosts => sink.for_each(lines, hosts::read_line),
        Format::Adblock => adblock::read(head, lines, sink),
        Format::Zone => zone::read(lines, sink),
        Format::Jsonl => jsonl::read(head, lines, column, sink),
        Format::Dns => {
            Err(Error::new(ErrorKind::InvalidArgument, "dns gives pairs, not names").into())
        }
    }
}

/// Returns the format that most lines of `head` have. The guess never decides how a file is read.
pub(super) fn guess(head: &Head) -> Option<Format> {
    if declares_adblock(head) {
        return Some(Format::Adblock);
    }
    let votes: Vec<Format> = head.texts().filter_map(guess_line).collect();
    let count = |format: &Format| votes.iter().filter(|vote| *vote == format).count();
    Format::ALL.iter().copied().filter(|format| count(format) > 0).max_by_key(count)
}

fn guess_line(line: &[u8]) -> Option<Format> {
    let text = clean::without_comment(line);
    if text.is_empty() {
        None
    } else if clean::looks_like_name(text) {
        Some(Format::Lines)
    } else if adblock::is_rule(text) {
        Some(Format::Adblock)
    } else if jsonl::is_json(text) {
        Some(Format::Jsonl)
    } else if hosts::is_entry(text) {
        Some(Format::Hosts)
    } else if zone::is_entry(line) {
        Some(Format::Zone)
    } else {
        let mut cells = text.split(|byte| csv::SEPARATORS.contains(byte));
        cells.any(clean::looks_like_name).then_some(Format::Csv)
    }
}
