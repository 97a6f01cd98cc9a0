//! The layers that make up a pack: `part.000` and up, then `idx`. Those of a time copy have the
//! same titles after `time.`.

use alloc::format;
use alloc::vec::Vec;

use super::{Builder, Layer, Manifest};
use crate::pack::{PackLayer, PackLayers};
use crate::{Error, ErrorKind, Quoted, Result};

const TIME_COPY_PREFIX: &str = "time.";

fn corrupt(message: impl core::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, message)
}

impl Manifest {
    /// Returns the index and parts of the pack that the manifest describes.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) unless it has one `idx`, and parts in order from `part.000`.
    pub fn pack_layers(&self) -> Result<PackLayers> {
        self.prefixed_layers("")?.ok_or_else(|| corrupt("the manifest has no layer idx"))
    }

    /// Returns the index and parts of the pack's time copy, if it has one.
    ///
    /// # Errors
    ///
    /// As for [`pack_layers`](Self::pack_layers).
    pub fn time_copy_layers(&self) -> Result<Option<PackLayers>> {
        self.prefixed_layers(TIME_COPY_PREFIX)
    }

    fn prefixed_layers(&self, prefix: &str) -> Result<Option<PackLayers>> {
        let mut indexes = Vec::new();
        let mut parts = Vec::new();
        for Layer { title, blob, .. } in &self.layers {
            match title.strip_prefix(prefix) {
                Some("idx") => indexes.push(*blob),
                Some(rest) if rest.starts_with("part.") => {
                    // The cast cannot wrap, because `MAX_BYTES` leaves no room for 2^16 layers.
                    let expected = format!("{prefix}{}", PackLayer::Part(parts.len() as u16));
                    if *title != expected {
                        let found = Quoted(title);
                        return Err(corrupt(format_args!(
                            "expected layer {expected}, found {found}"
                        )));
                    }
                    parts.push(*blob);
                }
                _ => {}
            }
        }
        match (&indexes[..], parts.len()) {
            ([], 0) => Ok(None),
            (&[idx], 1..) => Ok(Some(PackLayers::new(idx, parts))),
            _ => Err(corrupt(format_args!(
                "the manifest needs one layer {prefix}idx and a layer {prefix}part.000"
            ))),
        }
    }
}

impl Builder {
    /// Adds the parts and the index of a pack, under their titles.
    pub fn pack_layers(self, layers: &PackLayers) -> Self {
        self.prefixed_layers("", layers)
    }

    /// Adds the parts and the index of a time copy, under their titles.
    pub fn time_copy_layers(self, layers: &PackLayers) -> Self {
        self.prefixed_layers(TIME_COPY_PREFIX, layers)
    }

    fn prefixed_layers(mut self, prefix: &str, layers: &PackLayers) -> Self {
        for (layer, blob) in layers.iter() {
            self = self.layer(format!("{prefix}{layer}"), blob);
        }
        self
    }
}
