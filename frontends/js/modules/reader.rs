//! The module of the entry point `dpk`.

#[cfg(target_arch = "wasm32")]
pub use dpk_js::*;
