//! The files that make up a pack.

use alloc::vec::Vec;
use core::fmt;

use crate::Blob;

/// One of the files of a pack. It prints as its title: `idx`, `part.000` and so on.
///
/// A later version may add kinds of layer. Code that meets one which it does not know should answer
/// that the pack lacks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PackLayer {
    /// The index, which says where each block is.
    Index,
    /// The part with this number.
    Part(u16),
}

impl fmt::Display for PackLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index => f.write_str("idx"),
            Self::Part(number) => write!(f, "part.{number:03}"),
        }
    }
}

/// The blobs of one pack, or of its time copy.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct PackLayers {
    idx: Blob,
    parts: Vec<Blob>,
}

impl PackLayers {
    /// Puts together the blobs of an index and of its parts, in order.
    pub fn new(idx: Blob, parts: Vec<Blob>) -> Self {
        Self { idx, parts }
    }

    /// Returns the blob of the index.
    pub fn index(&self) -> Blob {
        self.idx
    }

    /// Returns the blobs of the parts, in order.
    pub fn parts(&self) -> &[Blob] {
        &self.parts
    }

    /// Returns the blob of `layer`, if the pack has it.
    pub fn get(&self, layer: PackLayer) -> Option<Blob> {
        match layer {
            PackLayer::Index => Some(self.idx),
            PackLayer::Part(number) => self.parts.get(usize::from(number)).copied(),
        }
    }

    /// Returns each layer and its blob, in a manifest's order: the parts, then the index.
    pub fn iter(&self) -> impl Iterator<Item = (PackLayer, Blob)> {
        let parts = (0..=u16::MAX).map(PackLayer::Part).zip(self.parts.iter().copied());
        parts.chain([(PackLayer::Index, self.idx)])
    }

    /// Returns the size of the index and all parts.
    pub fn bytes(&self) -> u64 {
        self.parts.iter().map(Blob::size).fold(self.idx.size(), u64::saturating_add)
    }
}
