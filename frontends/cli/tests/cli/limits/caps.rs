//! Runs `dpk` under caps on memory and CPU time. A process that passes either is killed by a
//! signal.

use std::process::Command;

use crate::fixture::{DPK, Run, Sandbox};

pub(super) const MIB: usize = 1 << 20;
/// The memory that is enough, unless a limit is itself larger.
pub(super) const USUAL: usize = 256 * MIB;
/// Several times what any trial takes in a debug build. Unlike wall time, it does not grow with the load.
const CPU_SECONDS: u32 = 30;

/// Prepares `dpk` to run with the words of `line`, and `memory` bytes for its heap and its threads'
/// stacks.
pub(super) fn capped(sandbox: &Sandbox, memory: usize, line: &str) -> Command {
    let caps = format!("ulimit -c 0 && ulimit -d {} && ulimit -t {CPU_SECONDS}", memory / 1024);
    let mut command = sandbox.program("sh");
    command
        .args(["-c", &format!("{caps} && exec \"$@\""), "sh", DPK])
        .args(line.split_whitespace());
    // A stack for each core would make the cap depend on the machine.
    command.env("TOKIO_WORKER_THREADS", "2");
    command
}

/// Asserts that `outcome` is an exit with `code`, and that its stderr holds `text` and is short.
#[track_caller]
pub(super) fn assert_ends(outcome: &Run, code: i32, text: &str) {
    let Run { code: found, stderr, .. } = outcome;
    assert!(stderr.len() < 4096, "{} bytes were said for {text:?}", stderr.len());
    assert!(*found == Some(code), "{text:?}, but {found:?}:\n{stderr}");
    assert!(stderr.contains(text), "{text:?}, but {found:?}:\n{stderr}");
}
