//! The module of the entry point `dpk/hunt`, which is built with the feature `hunt`.

#[cfg(target_arch = "wasm32")]
pub use dpk_js::*;
