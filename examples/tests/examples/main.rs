//! The examples and the Rust of the READMEs give the right answers.
//!
//! `released/0.1.0` runs these modules too, on its frozen copies of the programs. If an example is
//! meant to print something else, first copy its present test there.

#[macro_use]
mod printed;

mod http;
mod no_std;
mod poll_feed;
mod programs;
mod readmes;
mod send;
mod service;
mod worker;

use dpk_example_no_std::Names;

fn fixture(name: &str) -> String {
    format!("{}/../dpk-reader/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}
