//! The Worker in workerd, which a Node.js script runs.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

/// The folder of the scripts that Node.js runs.
pub const E2E: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../e2e");

/// A Worker, which runs in workerd until this is dropped.
#[derive(Debug)]
pub struct Workerd {
    node: Child,
    lines: BufReader<ChildStdout>,
    origin: String,
}

impl Workerd {
    /// Starts the Worker that `scripts/test` last built on `store`, with an empty bucket. Each of
    /// `variables` is a further setting, as `NAME=VALUE`.
    pub fn start(store: &str, variables: &[&str]) -> Self {
        let mut command = Command::new("node");
        command.arg("workerd.js").arg(format!("DPK_STORE={store}")).args(variables);
        Self::spawn(&mut command)
    }

    /// Starts a Worker in JavaScript, which is first bundled with the packages that it imports.
    pub fn start_script(script: &Path) -> Self {
        Self::spawn(Command::new("node").arg("package-worker.js").arg(script))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut node = command
            .current_dir(E2E)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("node must be on PATH");
        let lines = BufReader::new(node.stdout.take().unwrap());
        let mut workerd = Self { node, lines, origin: String::new() };
        workerd.origin = workerd.read_line();
        workerd
    }

    /// Returns the Worker's origin, such as `http://127.0.0.1:4321`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Returns the id of the Node.js process, whose child is workerd.
    pub fn node_id(&self) -> u32 {
        self.node.id()
    }

    /// Runs one of the commands of `workerd.js`, and returns its answer.
    pub fn command(&mut self, command: &str) -> Value {
        writeln!(self.node.stdin.as_ref().unwrap(), "{command}").unwrap();
        serde_json::from_str(&self.read_line()).unwrap()
    }

    fn read_line(&mut self) -> String {
        (&mut self.lines).lines().next().expect("workerd.js has ended").unwrap()
    }
}

impl Drop for Workerd {
    fn drop(&mut self) {
        // Waiting first closes the script's stdin, which tells it to stop workerd and exit.
        self.node.wait().ok();
    }
}
