//! The stores of the npm package, over the network, timers, cache and files that JavaScript provides.

#![cfg(target_arch = "wasm32")]

mod cache;
mod files;
mod imports;
mod store;
mod transport;

pub use crate::imports::{Host, now};
pub use crate::store::AnyStore;
