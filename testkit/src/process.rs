//! Helpers for the servers that run as child processes.

use std::io::{self, BufRead, BufReader};
use std::process::Child;
use std::thread;

/// Reads the child's stderr up to the first line that contains `marker`, and returns what follows
/// the marker on that line. Returns `None` if the child ends first.
pub(crate) fn wait_for_log(child: &mut Child, marker: &str) -> Option<String> {
    let mut log = BufReader::new(child.stderr.take().expect("stderr must be piped"));
    let mut lines = (&mut log).lines().map_while(Result::ok);
    let found = lines.find_map(|line| line.split_once(marker).map(|(_, rest)| rest.to_owned()));
    // The rest of the log is drained, since the child would block once the pipe is full.
    thread::spawn(move || io::copy(&mut log, &mut io::sink()));
    found
}

/// Kills the child and waits for it to end.
pub(crate) fn stop(child: &mut Child) {
    if child.kill().is_ok() {
        child.wait().ok();
    }
}
