//! The Kafka parsers, which are private to `dpk-sources`. Their files are compiled again here, in a module
//! that offers them the same names as their own parent does.

#![allow(dead_code, reason = "the rest of the client is left out")]

#[path = "../../frontends/sources/src/publishers/zonestream/batch.rs"]
mod batch;
#[path = "../../frontends/sources/src/publishers/gzip.rs"]
mod gzip;
#[path = "../../frontends/sources/src/publishers/zonestream/shape.rs"]
mod shape;

use dpk::{Bytes, Error, ErrorKind};

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidInput, cause)
}

/// Parses a batch, checks that its records lie within its offsets, and returns their values.
pub(crate) fn records(mut bytes: Bytes) -> Option<Vec<Vec<u8>>> {
    let batch = batch::Batch::split_from(&mut bytes).ok()??;
    let mut values = Vec::new();
    for record in &batch.records {
        assert!(batch.offsets.contains(&record.offset));
        values.push(batch.value(record).to_vec());
    }
    Some(values)
}

/// Whether `bytes` have the shape of any response that the client asks for. Every shape is tried.
pub(crate) fn is_response(bytes: &[u8]) -> bool {
    let mut has_a_shape = false;
    for fields in [shape::METADATA_V0, shape::LIST_OFFSETS_V1, shape::FETCH_V4] {
        let mut rest = bytes;
        has_a_shape |= shape::skip(fields, &mut rest).is_some();
    }
    has_a_shape
}
