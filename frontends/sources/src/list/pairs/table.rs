//! An address and a name on each line, in either order and among any other cells.

use memchr::memchr;

use super::{Value, address};
use crate::list::fault::Fault;
use crate::list::lines::{Line, Lines};
use crate::list::sink::PairSink;
use crate::list::{Reason, choice, clean};

const SEPARATORS: &[u8] = b",;\t|";
/// Titles and a header take no more lines than this.
const MAX_HEAD_LINES: u64 = 20;

pub(super) fn read(lines: Lines<'_>, sink: &mut PairSink<'_>) -> Result<(), Fault> {
    sink.for_each(lines, |line, sink| {
        if let Some(comma) = memchr(b',', line.text)
            && let Some(address) = address(&line.text[..comma])
            && sink.try_keep(&line.text[comma + 1..], Value::Address(address))?.is_ok()
        {
            return Ok(());
        }
        read_slowly(line, sink)
    })
}

#[cold]
fn read_slowly(line: Line<'_>, sink: &mut PairSink<'_>) -> Result<(), Fault> {
    let whole = clean::trim(line.text);
    let starts_comment =
        |&at: &usize| whole[at] == b'#' && (at == 0 || whole[at - 1].is_ascii_whitespace());
    let text = &whole[..(0..whole.len()).find(starts_comment).unwrap_or(whole.len())];
    let is_hosts_entry = !text.iter().any(|byte| b",;|".contains(byte));
    let cells = text.split(|byte| SEPARATORS.contains(byte) || is_hosts_entry && *byte == b' ');
    let cells = cells.map(unquoted).filter(|cell| !cell.is_empty());
    let (addresses, rest): (Vec<_>, Vec<_>) = cells.partition(|cell| address(cell).is_some());
    let names = match rest[..] {
        [_] => rest.clone(),
        _ => rest.iter().copied().filter(|cell| clean::looks_like_name(cell)).collect(),
    };
    let is_heading = |cell: &&[u8]| str::from_utf8(cell).is_ok_and(choice::is_known_heading);
    let is_above_rows = !sink.has_kept() && line.number <= MAX_HEAD_LINES;
    let mut words = rest.iter().flat_map(|cell| cell.split(u8::is_ascii_whitespace));
    let is_prose = words.all(|word| !clean::looks_like_name(word) && address(word).is_none());
    match (&addresses[..], &names[..]) {
        ([], _)
            if is_prose && (is_above_rows || rest.is_empty() || rest.iter().any(is_heading)) =>
        {
            Ok(())
        }
        ([], _) => sink.refuse(line, Reason::NoAddress, text),
        (_, []) => sink.refuse(line, Reason::NoColumn, text),
        ([_], [_]) => offer(line, &addresses, &names, sink),
        // An entry of a hosts file may have aliases.
        ([first], _) if is_hosts_entry && text.starts_with(first) => {
            offer(line, &addresses, &names, sink)
        }
        _ if is_above_rows => Err(Fault::Unusable(format!(
            "line {}: more than one cell holds a name or an address; cut the table to two columns",
            line.number
        ))),
        _ => sink.refuse(line, Reason::Syntax, text),
    }
}

fn offer(
    line: Line<'_>,
    addresses: &[&[u8]],
    names: &[&[u8]],
    sink: &mut PairSink<'_>,
) -> Result<(), Fault> {
    for address in addresses.iter().filter_map(|text| address(text)) {
        names
            .iter()
            .try_for_each(|name| sink.offer(line, clean::name_in(name), Value::Address(address)))?;
    }
    Ok(())
}

fn unquoted(cell: &[u8]) -> &[u8] {
    match clean::trim(cell) {
        [b'"', quoted @ .., b'"'] | [b'\'', quoted @ .., b'\''] => clean::trim(quoted),
        cell => cell,
    }
}
