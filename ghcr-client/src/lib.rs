//! Places to keep a domains.pkgforge.dev corpus.

mod contract;
mod memory;

pub use crate::memory::{MemoryStore, MemoryWriter};
