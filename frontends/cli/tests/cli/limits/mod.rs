//! The limits of `docs/limits.md` that files reach, each under caps on memory and CPU time.

mod caps;
mod counts;
mod files;
mod hunting;
mod lists;
mod packs;

use std::fs::File;

use self::caps::{USUAL, capped};
use crate::fixture::{Run, Sandbox, run};

const INGEST: &str = "ingest --store corpus --psl short.dat --threads 2";

fn run_capped(sandbox: &Sandbox, line: &str) -> Run {
    run(&mut capped(sandbox, USUAL, line))
}

/// Makes a file 8 GiB long, with zeros that take no disk.
fn lengthen(sandbox: &Sandbox, name: &str) {
    File::options().append(true).open(sandbox.path(name)).unwrap().set_len(8 << 30).unwrap();
}
