//! The Kafka parsers are private to `dpk-sources`, so they are compiled here, in a module like their own.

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

/// The offset and the value of each record of a batch.
pub(crate) fn records(mut bytes: Bytes) -> Option<Vec<(i64, Vec<u8>)>> {
    let batch = batch::Batch::split_from(&mut bytes).ok()??;
    assert!(batch.records.iter().all(|it| batch.offsets.contains(&it.offset)));
    Some(batch.records.iter().map(|it| (it.offset, batch.value(it).into())).collect())
}

pub(crate) fn is_response(bytes: &[u8]) -> bool {
    let shapes = [shape::METADATA_V0, shape::LIST_OFFSETS_V1, shape::FETCH_V4];
    shapes.map(|fields| shape::skip(fields, &mut &*bytes)).contains(&Some(()))
}
