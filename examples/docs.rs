//! Has `cargo test` compile the Rust in the manual.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
