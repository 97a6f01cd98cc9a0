//! The fixed-width fields and sized keys of headers and of the index.

use alloc::vec::Vec;

use bytes::{Buf, BufMut};

use crate::{Bytes, varint};

/// Takes little-endian fields off the front of some bytes. Each method returns `None` for a field
/// that is cut or out of range.
pub(super) struct Fields(pub(super) Bytes);

impl Fields {
    pub(super) fn u16(&mut self) -> Option<u16> {
        self.0.try_get_u16_le().ok()
    }

    pub(super) fn u32(&mut self) -> Option<u32> {
        self.0.try_get_u32_le().ok()
    }

    pub(super) fn u64(&mut self) -> Option<u64> {
        self.0.try_get_u64_le().ok().filter(|&value| value <= varint::MAX)
    }

    pub(super) fn key(&mut self) -> Option<Bytes> {
        let len = usize::from(self.u16()?);
        (len <= self.0.len()).then(|| self.0.split_to(len))
    }
}

/// Writes a key that is known to fit a record, and so its 16-bit length.
pub(super) fn put_key(out: &mut Vec<u8>, key: &[u8]) {
    out.put_u16_le(key.len() as u16);
    out.put_slice(key);
}
