//! The bottom layer: the work that changes no store and reads no clock.
//!
//! It writes a pack, plans a compaction and derives one root from another. It needs only `alloc`, so
//! it also runs in WebAssembly, and it imports nothing from the layers above it. The planner reads
//! manifests through the `Store` that it is given. The feature `std` adds threads, and saving a pack
//! as files.

pub(crate) mod next_root;
pub(crate) mod pack;
#[cfg_attr(not(feature = "std"), allow(dead_code, reason = "only `Compaction` carries a plan out"))]
pub mod plan;
#[cfg(feature = "std")]
pub(crate) mod threads;
