//! The released examples that are libraries: the one without `std`, and on wasm32 the Worker.

#![cfg_attr(not(target_arch = "wasm32"), no_std)]

#[rustfmt::skip]
#[allow(warnings, unused, clippy::all, reason = "the file is frozen")]
#[path = "../frozen/examples/no_std/src/lib.rs"]
mod no_std_example;

#[cfg(target_arch = "wasm32")]
#[rustfmt::skip]
#[allow(warnings, unused, clippy::all, reason = "the file is frozen")]
#[path = "../frozen/examples/worker/src/lib.rs"]
mod worker_example;

pub use no_std_example::Names;
