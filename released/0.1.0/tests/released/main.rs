//! Every program that release 0.1.0 documents still compiles, and gives the same answers.

#![allow(warnings, unused, clippy::all, reason = "the programs are frozen, and cannot be mended")]

#[macro_use]
#[path = "../../../../examples/tests/examples/printed.rs"]
mod printed;

// The tests of the present examples. Here they include the frozen ones.
#[path = "../../../../examples/tests/examples/http.rs"]
mod http;
#[path = "../../../../examples/tests/examples/no_std.rs"]
mod no_std;
#[path = "../../../../examples/tests/examples/programs.rs"]
mod programs;
#[path = "../../../../examples/tests/examples/readmes.rs"]
mod readmes;
#[path = "../../../../examples/tests/examples/service.rs"]
mod service;

mod checksums;
mod rustdoc;

mod named_paths {
    include!("../../frozen/named_paths.rs");
}

use dpk_released::Names;

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}
