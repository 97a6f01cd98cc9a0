//! The encoding of everything that a file store writes: a value in postcard, followed by the BLAKE3
//! hash of those bytes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::error::storage;

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = postcard::to_stdvec(value).map_err(storage)?;
    let hash = blake3::hash(&bytes);
    bytes.extend_from_slice(hash.as_bytes());
    Ok(bytes)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let content = match bytes.split_last_chunk::<{ blake3::OUT_LEN }>() {
        Some((content, hash)) if blake3::hash(content) == *hash => content,
        _ => return Err(storage("it fails its checksum")),
    };
    match postcard::take_from_bytes(content) {
        Ok((value, [])) => Ok(value),
        _ => Err(storage("it is of another format")),
    }
}
