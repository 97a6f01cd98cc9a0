//! Ingests that are killed, cannot write, or run at once.

use std::thread;

use crate::fixture::{DPK, INGEST, Run, Sandbox, hosts, paths_below, run, sorted};

const OLD: &str = "old.example.com\n";

/// An ingest of new names that is about to be interrupted.
struct Attempt {
    sandbox: Sandbox,
    old: &'static str,
    new: String,
}

impl Attempt {
    /// The store holds the names of `old`, or does not exist if there are none.
    fn new(old: &'static str, names: u32) -> Self {
        let sandbox = Sandbox::new();
        let new = hosts(names);
        sandbox.write("new.txt", &new);
        if !old.is_empty() {
            sandbox.with_stdin(&format!("{INGEST} --date yesterday -"), old).ok();
        }
        Self { sandbox, old, new }
    }

    /// Kills the ingest once it has added `files` to the store. Returns false if it finished first.
    fn kill_after(&self, files: usize) -> bool {
        let count = || paths_below(&self.sandbox.path("corpus")).len();
        let target = count() + files;
        let mut child = self.sandbox.command(&format!("{INGEST} new.txt")).spawn().unwrap();
        while count() < target && child.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        child.kill().unwrap();
        let ended = Run::from(child.wait_with_output().unwrap());
        assert!(matches!(ended.code, None | Some(0)), "{ended:?}");
        ended.code.is_none()
    }

    /// Runs the ingest after the shell commands in `setup`.
    fn after_shell(&self, setup: &str) -> Run {
        let script = format!("{setup}; exec \"$0\" {INGEST} new.txt");
        run(self.sandbox.program("sh").args(["-c", &script, DPK]))
    }

    /// Asserts that the store holds all the new names or none, and that a re-run adds them.
    /// Returns whether they were there already.
    fn recover(&self) -> bool {
        let all = format!("{}{}", self.old, self.new);
        let found = self.sandbox.query("subdomains example.com");
        let was_done = found.lines() == sorted(&all);
        if self.old.is_empty() && !was_done {
            found.fails(1, "no corpus here");
        } else {
            assert!(was_done || found.ok().stdout == self.old, "{found:?}");
            self.sandbox.query("verify").ok();
        }
        self.sandbox.ingest("new.txt").ok();
        self.sandbox.query("verify").ok();
        assert!(self.sandbox.query("subdomains example.com").ok().lines() == sorted(&all));
        was_done
    }
}

/// The moments of the kills are counted in files, so that they spread over the commit on any
/// machine.
fn kill_at_each_file(old: &'static str) {
    let whole = Attempt::new(old, 50);
    let before = whole.sandbox.files("corpus").len();
    whole.sandbox.ingest("new.txt").ok();
    let mut kills = 0;
    for files in 0..=whole.sandbox.files("corpus").len() - before {
        let attempt = Attempt::new(old, 50);
        let was_killed = attempt.kill_after(files);
        assert!(attempt.recover() || was_killed, "a finished ingest was lost");
        kills += u32::from(was_killed);
    }
    assert!(kills > 0);
}

#[test]
fn a_kill_during_the_first_ingest_leaves_a_whole_corpus_or_none() {
    kill_at_each_file("");
}

#[test]
fn a_kill_during_a_later_ingest_leaves_the_old_root_or_the_new() {
    kill_at_each_file(OLD);
}

#[test]
fn a_write_that_fails_or_kills_leaves_the_old_root() {
    // The limit is in blocks of 512 bytes. A short list fails on a manifest, a long one on a pack.
    for (blocks, names) in [(0, 1), (1, 1), (2, 1), (8, 3_000)] {
        let attempt = Attempt::new(OLD, names);
        attempt
            .after_shell(&format!("trap '' XFSZ; ulimit -f {blocks}"))
            .fails(1, "File too large");
        assert_eq!(attempt.after_shell(&format!("ulimit -c 0; ulimit -f {blocks}")).code, None);
        assert!(!attempt.recover());
    }
}

#[test]
fn ingests_at_once_all_land() {
    for sources in [["a", "b", "c"], ["same"; 3]] {
        let sandbox = Sandbox::new();
        let start = |(number, source)| {
            sandbox.write(&format!("{number}.txt"), format!("h{number}.example.com\n"));
            sandbox.command(&format!("{INGEST} --source {source} {number}.txt")).spawn().unwrap()
        };
        for child in Vec::from_iter(sources.iter().enumerate().map(start)) {
            Run::from(child.wait_with_output().unwrap()).ok();
        }
        sandbox.query("verify").ok();
        let rows = sandbox.query("subdomains example.com --format ndjson").ok().ndjson();
        assert_eq!(rows.len(), sources.len());
        for (row, source) in rows.iter().zip(sources) {
            assert_eq!(row["sources"], serde_json::json!([source]));
        }
    }
}
