//! Decodes Kafka's record batches.
//!
//! `kafka-protocol` can do that too, but it allocates whatever a count or a snappy header claims,
//! and a map for every record.

use std::ops::Range;

use dpk::{Bytes, Result, Timestamp};

use crate::publishers::gzip::{OneMember, expand};
use crate::publishers::unusable;

const HEADER_BYTES: usize = 61;
/// The size of the base offset and the length field, which the length does not count.
const PREFIX_BYTES: usize = 12;
/// The CRC covers everything from the attributes on, which start here.
const CHECKSUMMED_FROM: usize = 21;
// These are bits of the attributes.
const CODEC_MASK: u8 = 0b111;
const HAS_APPEND_TIME: u8 = 1 << 3;
const IS_CONTROL: u8 = 1 << 5;
/// Java's snappy stream starts with this, followed by two version numbers.
const XERIAL_MAGIC: &[u8] = b"\x82SNAPPY\0";
const XERIAL_HEADER_BYTES: usize = 16;
const MAX_EXPANDED_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Batch {
    /// The batch as it was sent.
    pub(super) raw: Bytes,
    pub(super) offsets: Range<i64>,
    pub(super) records: Vec<Record>,
    /// The records, decompressed.
    expanded: Bytes,
}

pub(super) struct Record {
    pub(super) offset: i64,
    pub(super) time: Timestamp,
    /// Where the value is in the batch's decompressed records. A null value is empty.
    value: Range<usize>,
}

/// The fields of a batch's header that are needed here. Times are Unix milliseconds.
struct Header {
    base_offset: i64,
    /// The size of the whole batch.
    len: usize,
    version: u8,
    crc: u32,
    /// The low byte of the attributes. The high one is unused.
    attributes: u8,
    last_offset_delta: i64,
    first_time: i64,
    max_time: i64,
}

impl Header {
    fn parse(bytes: &[u8; HEADER_BYTES]) -> Self {
        let big_endian = |range: Range<usize>| {
            bytes[range].iter().fold(0, |number, &byte| number << 8 | i64::from(byte))
        };
        Self {
            base_offset: big_endian(0..8),
            len: PREFIX_BYTES + big_endian(8..12) as usize,
            version: bytes[16],
            crc: big_endian(17..21) as u32,
            attributes: bytes[22],
            last_offset_delta: big_endian(23..27),
            first_time: big_endian(27..35),
            max_time: big_endian(35..43),
        }
    }

    fn offsets(&self) -> Range<i64> {
        self.base_offset..self.base_offset.saturating_add(self.last_offset_delta + 1)
    }

    fn time_of_record(&self, time_delta: i64) -> Option<Timestamp> {
        // A broker that dates records itself gives the whole batch one time.
        let millis = if self.attributes & HAS_APPEND_TIME != 0 {
            self.max_time
        } else {
            self.first_time.checked_add(time_delta)?
        };
        Timestamp::from_unix(millis / 1000)
    }
}

impl Batch {
    /// Takes the first batch off `bytes`. Returns `None` if `bytes` does not hold all of it.
    pub(super) fn split_from(bytes: &mut Bytes) -> Result<Option<Self>> {
        let Some(header) = bytes.first_chunk().map(Header::parse) else { return Ok(None) };
        if header.version != 2 || header.len < HEADER_BYTES {
            return Err(unusable("it is no record batch of version 2"));
        }
        if bytes.len() < header.len {
            return Ok(None);
        }
        let raw = bytes.split_to(header.len);
        if crc32c::crc32c(&raw[CHECKSUMMED_FROM..]) != header.crc {
            return Err(unusable("the batch fails its CRC"));
        }

        // A control batch marks the end of a transaction, and holds no message.
        let expanded = if header.attributes & IS_CONTROL != 0 {
            Bytes::new()
        } else {
            decompress(raw.slice(HEADER_BYTES..), header.attributes & CODEC_MASK)?
        };
        let records = parse_records(&expanded, &header)
            .ok_or_else(|| unusable("the batch has a malformed record"))?;
        Ok(Some(Self { raw, offsets: header.offsets(), records, expanded }))
    }

    pub(super) fn value(&self, record: &Record) -> &[u8] {
        &self.expanded[record.value.clone()]
    }
}

fn parse_records(bytes: &[u8], header: &Header) -> Option<Vec<Record>> {
    let offsets = header.offsets();
    let mut rest = bytes;
    let mut records = Vec::new();
    while !rest.is_empty() {
        let mut fields = take_sized(&mut rest)?;
        let _attributes = fields.split_off_first()?;
        let time = header.time_of_record(take_varint(&mut fields)?)?;
        let offset = offsets.start.checked_add(take_varint(&mut fields)?)?;
        if !offsets.contains(&offset) {
            return None;
        }
        let _key = take_sized(&mut fields)?;
        let value = take_sized(&mut fields)?;
        // The value is followed by the rest of this record's fields, and then by the other records.
        let value_end = bytes.len() - rest.len() - fields.len();
        records.push(Record { offset, time, value: value_end - value.len()..value_end });
    }
    Some(records)
}

/// Takes a length and then that many bytes. A null has the length -1, and is taken as empty.
fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = take_varint(bytes)?.max(0).try_into().ok()?;
    bytes.split_off(..len)
}

fn take_varint(bytes: &mut &[u8]) -> Option<i64> {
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

fn decompress(body: Bytes, codec: u8) -> Result<Bytes> {
    match codec {
        0 => Ok(body),
        1 => Ok(expand(OneMember::new(&body[..]), MAX_EXPANDED_BYTES as u64)?.into()),
        2 => match decompress_snappy(&body) {
            Some(expanded) => Ok(expanded.into()),
            None => Err(unusable("the batch is no snappy of 64 MiB at most")),
        },
        _ => Err(unusable(format_args!("the batch has the codec {codec}, not gzip or snappy"))),
    }
}

fn decompress_snappy(body: &[u8]) -> Option<Vec<u8>> {
    let blocks = snappy_blocks(body)?;
    let mut len = 0_usize;
    for block in &blocks {
        len = len.checked_add(snap::raw::decompress_len(block).ok()?)?;
    }
    if len > MAX_EXPANDED_BYTES {
        return None;
    }
    let mut expanded = vec![0; len];
    let mut filled = 0;
    for block in blocks {
        filled += snap::raw::Decoder::new().decompress(block, &mut expanded[filled..]).ok()?;
    }
    Some(expanded)
}

/// Splits `body` into snappy blocks. Java's clients frame several blocks, and others send one bare
/// block.
fn snappy_blocks(body: &[u8]) -> Option<Vec<&[u8]>> {
    if !body.starts_with(XERIAL_MAGIC) {
        return Some(vec![body]);
    }
    let mut rest = body.get(XERIAL_HEADER_BYTES..)?;
    let mut blocks = Vec::new();
    while !rest.is_empty() {
        let len = u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?);
        blocks.push(rest.split_off(..len as usize)?);
    }
    Some(blocks)
}
