//! The tests that need `dpk-testkit`, and so stay out of the package.

mod announce;
mod command;
#[allow(dead_code, reason = "the other target uses the rest")]
#[path = "../directory/fixture.rs"]
mod fixture;
mod frozen;
#[cfg(target_os = "linux")]
mod limits;
