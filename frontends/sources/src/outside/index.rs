//! `index.json`, the signed list of the segments in an exported folder.

use base64::prelude::{BASE64_STANDARD, Engine};
use dpk::{Error, ErrorKind, Quoted, Result};
use dpk_directory::{PublicKey, SecretKey};
use dpk_writer::live::Offer;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::publishers::unusable;

pub(super) const NAME: &str = "index.json";
pub(super) const MAX_BYTES: u64 = 64 << 20;
/// This names the format in the index, and is also the purpose of its signature.
const FORMAT: &str = "domains.export.v1";

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    format: String,
    pub(super) sequence: u64,
    pub(super) segments: Vec<Offer>,
}

#[derive(Serialize, Deserialize)]
struct Signed<'a> {
    /// The signature covers this text exactly as it stands in the file.
    #[serde(borrow)]
    index: &'a RawValue,
    signature: String,
}

impl Index {
    pub(super) fn new(sequence: u64, segments: Vec<Offer>) -> Self {
        Self { format: FORMAT.into(), sequence, segments }
    }

    /// Returns the bytes of the file.
    pub(super) fn sign(&self, key: &SecretKey) -> Result<Vec<u8>> {
        let index = &serde_json::value::to_raw_value(self).map_err(unusable)?;
        let signature = BASE64_STANDARD.encode(key.sign(FORMAT, index.get().as_bytes()));
        let file = serde_json::to_vec(&Signed { index, signature }).map_err(unusable)?;
        if file.len() as u64 > MAX_BYTES {
            return Err(Error::new(
                ErrorKind::Limit,
                "the index would pass 64 MiB; export fewer days",
            ));
        }
        Ok(file)
    }

    /// Parses the file. Nothing in the index is looked at until its signature has been verified.
    pub(super) fn verify(file: &[u8], key: &PublicKey) -> Result<Self> {
        let Signed { index, signature } =
            serde_json::from_slice(file).map_err(|_| unusable("it is no signed index"))?;
        let signature = BASE64_STANDARD.decode(signature).unwrap_or_default();
        key.verify(FORMAT, index.get().as_bytes(), &signature).map_err(unusable)?;
        let index: Self = serde_json::from_str(index.get()).map_err(unusable)?;
        if index.format != FORMAT {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format_args!("it is of the format {}", Quoted(&index.format)),
            ));
        }
        Ok(index)
    }
}
