//! The tests that need `dpk-testkit`, and so stay out of the package.

#[allow(dead_code, reason = "the other target uses the rest")]
#[path = "../corpus/fixture.rs"]
mod fixture;
mod network;
