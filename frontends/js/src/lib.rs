//! The WebAssembly module inside the npm package. Only the package's own `lib/` calls it.
//!
//! Arguments and answers cross the boundary as JSON, and rows in batches. All I/O goes through
//! the `Host` that `lib/host.ts` provides.

#![cfg(target_arch = "wasm32")]

mod call;
mod corpus;
mod json;
mod open;
mod query;
mod rows;

pub use crate::corpus::{Corpus, Download};
pub use crate::rows::Rows;
