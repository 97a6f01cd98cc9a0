//! `dpk serve`, as a child process.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::process;

/// A `dpk serve` that runs on a free port until this is dropped.
#[derive(Debug)]
pub struct Served {
    child: Child,
    log: Mutex<Receiver<String>>,
    origin: String,
}

impl Served {
    /// Runs `command`, which is `dpk serve` with its flags, and waits until it listens.
    pub fn start(command: &mut Command) -> Self {
        command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let (sender, log) = mpsc::channel();
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut served = Self { child, log: Mutex::new(log), origin: String::new() };
        let startup_log = served.log_until("listening on ");
        let last_word = startup_log.rsplit(' ').next().unwrap();
        served.origin = last_word.trim().into();
        served
    }

    /// Returns the server's origin, such as `http://127.0.0.1:4321`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Returns the id of the server's process.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for a line of the log that contains `text`. Returns that line and all the unread ones
    /// before it.
    pub fn log_until(&self, text: &str) -> String {
        let mut log = String::new();
        while !log.contains(text) {
            let line = self.log.lock().unwrap().recv_timeout(Duration::from_secs(60));
            let Ok(line) = line else { panic!("{text:?} is not in:\n{log}") };
            log.push_str(&line);
            log.push('\n');
        }
        log
    }

    /// Waits for the server to exit.
    pub fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        process::stop(&mut self.child);
    }
}
