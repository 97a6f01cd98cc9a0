//! Writes DPK1 packs, and builds corpora from lists of names.

#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod next_root;

pub use crate::next_root::NextRoot;
