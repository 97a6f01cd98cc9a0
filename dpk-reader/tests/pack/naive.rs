//! A block decoder that follows `spec/packs.md` line by line, with no thought of speed.

use std::cmp::Ordering;

const MAX_NUMBER: u64 = (1 << 53) - 1;

#[derive(Clone, Debug, Default)]
pub(crate) struct Decoded {
    pub(crate) key: Vec<u8>,
    pub(crate) flags: u8,
    pub(crate) body: Vec<u8>,
    /// Every source that the record names.
    pub(crate) sources: u64,
    /// The times that must lie in the span, each with its source unless it is a `first_seen`.
    pub(crate) times: Vec<(Option<u8>, u64)>,
    pub(crate) breaks_writers_rules: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    Malformed,
    Descends,
    Repeats,
}

/// Returns the records up to the first fault, and that fault.
pub(crate) fn decode(dataset: u8, mut raw: &[u8]) -> (Vec<Decoded>, Option<Fault>) {
    let mut records = Vec::<Decoded>::new();
    while !raw.is_empty() {
        match record(dataset, records.last().map_or(&[], |last| &last.key), &mut raw) {
            Ok(record) => records.push(record),
            Err(fault) => return (records, Some(fault)),
        }
    }
    (records, None)
}

fn record(dataset: u8, previous: &[u8], input: &mut &[u8]) -> Result<Decoded, Fault> {
    let shared = number(input)? as usize;
    let lengths = number(input)? as usize;
    let suffix = input.split_off(..lengths >> 2).ok_or(Fault::Malformed)?;
    let key = [previous.get(..shared).ok_or(Fault::Malformed)?, suffix].concat();
    require(suffix.is_empty() || suffix.first() != previous.get(shared))?;
    match key[..].cmp(previous) {
        Ordering::Less => return Err(Fault::Descends),
        Ordering::Equal => return Err(Fault::Repeats),
        Ordering::Greater => {}
    }
    require(if dataset >= 6 { (5..=257).contains(&key.len()) } else { key.len() <= 65_535 })?;
    let mut record = Decoded { key, flags: lengths as u8 & 3, ..Decoded::default() };
    require(dataset != 1 || record.flags != 0)?;

    let body = *input;
    match dataset {
        1 => sightings(&mut record, input)?,
        2 => sightings(&mut record, input).and_then(|()| evidence(&mut record, input))?,
        3 | 5 => {
            record.times.push((None, number(input)?));
            verdict(&mut record, input)?;
        }
        _ => verdict(&mut record, input)?,
    }
    record.body = body[..body.len() - input.len()].to_vec();
    Ok(record)
}

fn sightings(record: &mut Decoded, input: &mut &[u8]) -> Result<(), Fault> {
    let mask = mask(input)?;
    record.sources = mask;
    for bit in (0..64).filter(|bit| mask >> bit & 1 == 1) {
        let first = number(input)?;
        let last = first + number(input)?;
        require(last <= MAX_NUMBER)?;
        record.times.extend([(Some(bit), first), (Some(bit), last)]);
    }
    Ok(())
}

fn evidence(record: &mut Decoded, input: &mut &[u8]) -> Result<(), Fault> {
    let mut previous = None;
    for _ in 0..number(input)? {
        let tier = byte(input)?;
        let basis = byte(input)?;
        let bit = byte(input)?;
        let at = number(input)?;
        let confidence = byte(input)?;
        require(bit < 64 && confidence <= 10)?;
        let sort_key = Some((tier, basis, bit));
        require(previous < sort_key)?;
        previous = sort_key;
        record.sources |= 1 << bit;
        record.times.extend((basis != 1).then_some((Some(bit), at)));
        record.breaks_writers_rules |= [1, 1, 2, 2, 3].get(usize::from(basis)) != Some(&tier);
    }
    Ok(())
}

fn verdict(record: &mut Decoded, input: &mut &[u8]) -> Result<(), Fault> {
    record.sources = mask(input)?;
    let bases = number(input)?;
    let confidence = byte(input)?;
    let flags = byte(input)?;
    record.breaks_writers_rules =
        bases >= 1 << 5 || flags >= 1 << 6 || (flags & 0x02 != 0) != (flags & 0x30 != 0);
    require(confidence <= 10)
}

fn mask(input: &mut &[u8]) -> Result<u64, Fault> {
    leb128(input, u64::MAX).and_then(|mask| require(mask != 0).map(|()| mask))
}

fn number(input: &mut &[u8]) -> Result<u64, Fault> {
    leb128(input, MAX_NUMBER)
}

fn leb128(input: &mut &[u8], max: u64) -> Result<u64, Fault> {
    let len = 1 + input.iter().take(10).position(|&byte| byte < 0x80).ok_or(Fault::Malformed)?;
    let bytes = input.split_off(..len).unwrap();
    let value = bytes.iter().rfold(0, |value, byte| value << 7 | u128::from(byte & 0x7f));
    require(value <= max.into() && (len == 1 || bytes[len - 1] != 0))?;
    Ok(value as u64)
}

fn byte(input: &mut &[u8]) -> Result<u8, Fault> {
    input.split_off_first().copied().ok_or(Fault::Malformed)
}

fn require(holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Malformed) }
}
