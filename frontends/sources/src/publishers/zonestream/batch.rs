//! A record batch. `kafka-protocol` can decode one too, but it allocates whatever a count or a snappy header
//! claims, and a map for every record.

use std::ops::Range;

use dpk::{Bytes, Result, Timestamp};

use crate::publishers::gzip::{OneMember, expand};
use crate::publishers::unusable;

const HEADER_BYTES: usize = 61;
/// The base offset and the length, which does not count them.
const PREFIX_BYTES: usize = 12;
/// Where the bytes that the CRC covers begin.
const ATTRIBUTES: usize = 21;
const HAS_APPEND_TIME: u8 = 1 << 3;
const IS_CONTROL: u8 = 1 << 5;
const XERIAL_MAGIC: &[u8] = b"\x82SNAPPY\0";
const MAX_EXPANDED_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Batch {
    /// As it was sent.
    pub(super) raw: Bytes,
    pub(super) offsets: Range<i64>,
    pub(super) records: Vec<Record>,
    expanded: Bytes,
}

pub(super) struct Record {
    pub(super) offset: i64,
    pub(super) time: Timestamp,
    /// Empty for a null one.
    value: Range<usize>,
}

impl Batch {
    /// Takes the first batch off `bytes`, if all of it is there.
    pub(super) fn split_from(bytes: &mut Bytes) -> Result<Option<Self>> {
        let Some(&header) = bytes.first_chunk::<HEADER_BYTES>() else { return Ok(None) };
        let number =
            |at: Range<usize>| header[at].iter().fold(0, |sum, &byte| sum << 8 | i64::from(byte));
        let len = PREFIX_BYTES + number(8..12) as usize;
        if header[16] != 2 || len < HEADER_BYTES {
            return Err(unusable("it is no record batch of version 2"));
        } else if bytes.len() < len {
            return Ok(None);
        }
        let raw = bytes.split_to(len);
        if i64::from(crc32c::crc32c(&raw[ATTRIBUTES..])) != number(17..21) {
            return Err(unusable("the batch fails its CRC"));
        }

        let base = number(0..8);
        let attributes = header[22];
        let body = raw.slice(HEADER_BYTES..);
        let expanded = match attributes & 7 {
            _ if attributes & IS_CONTROL != 0 => Bytes::new(),
            0 => body,
            1 => expand(OneMember::new(&body[..]), MAX_EXPANDED_BYTES as u64)?.into(),
            2 => unsnap(&body)
                .ok_or_else(|| unusable("the batch is no snappy of 64 MiB at most"))?
                .into(),
            codec => {
                return Err(unusable(format_args!(
                    "the batch has the codec {codec}, not gzip or snappy"
                )));
            }
        };
        let offsets = base..base.saturating_add(number(23..27) + 1);
        let first_time = number(27..35);
        let append_time = (attributes & HAS_APPEND_TIME != 0).then(|| number(35..43));
        let time = |delta: i64| {
            Timestamp::from_unix(append_time.or(first_time.checked_add(delta))? / 1000)
        };
        let records = records(&expanded, &offsets, time)
            .ok_or_else(|| unusable("the batch has a malformed record"))?;
        Ok(Some(Self { raw, offsets, records, expanded }))
    }

    pub(super) fn value(&self, record: &Record) -> &[u8] {
        &self.expanded[record.value.clone()]
    }
}

fn records(
    bytes: &[u8],
    offsets: &Range<i64>,
    time: impl Fn(i64) -> Option<Timestamp>,
) -> Option<Vec<Record>> {
    let mut rest = bytes;
    let mut records = Vec::new();
    while !rest.is_empty() {
        let mut fields = sized(&mut rest)?;
        fields.split_off_first()?;
        let time = time(varint(&mut fields)?)?;
        let offset = offsets.start.checked_add(varint(&mut fields)?)?;
        let _key = sized(&mut fields)?;
        let value = sized(&mut fields)?;
        let end = bytes.len() - rest.len() - fields.len();
        records.push(offsets.contains(&offset).then_some(Record {
            offset,
            time,
            value: end - value.len()..end,
        })?);
    }
    Some(records)
}

/// Bytes after their length, which is -1 for none.
fn sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = varint(bytes)?.max(0).try_into().ok()?;
    bytes.split_off(..len)
}

fn varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut zigzag = 0_u64;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        zigzag |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
        }
    }
    None
}

/// Java's clients frame blocks of snappy, and others send one as it is.
fn unsnap(body: &[u8]) -> Option<Vec<u8>> {
    let mut blocks = vec![body];
    if body.starts_with(XERIAL_MAGIC) {
        let mut rest = body.get(16..)?;
        blocks.clear();
        while !rest.is_empty() {
            let len = u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?);
            blocks.push(rest.split_off(..len as usize)?);
        }
    }
    let len = blocks
        .iter()
        .try_fold(0_usize, |sum, block| sum.checked_add(snap::raw::decompress_len(block).ok()?));
    let mut expanded = vec![0; len.filter(|&len| len <= MAX_EXPANDED_BYTES)?];
    let mut at = 0;
    for block in blocks {
        at += snap::raw::Decoder::new().decompress(block, &mut expanded[at..]).ok()?;
    }
    Some(expanded)
}
