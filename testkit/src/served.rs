use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// A `dpk serve` on a free port, until this is dropped.
#[derive(Debug)]
pub struct Served {
    process: Child,
    log: Mutex<Receiver<String>>,
    origin: String,
}

impl Served {
    /// Runs `command`, which is `dpk serve` with its flags.
    pub fn start(command: &mut Command) -> Self {
        let mut process =
            command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let (sender, log) = mpsc::channel();
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut served = Self { process, log: log.into(), origin: String::new() };
        served.origin = served.log_until("listening on ").rsplit(' ').next().unwrap().trim().into();
        served
    }

    /// Such as `http://127.0.0.1:4321`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Its process.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Waits for a line of its log with `text`, and gives all up to there.
    pub fn log_until(&self, text: &str) -> String {
        let mut log = String::new();
        while !log.contains(text) {
            let line = self.log.lock().unwrap().recv_timeout(Duration::from_secs(60));
            log += &(line.unwrap_or_else(|_| panic!("{text:?} is not in:\n{log}")) + "\n");
        }
        log
    }

    /// Waits for it to end.
    pub fn wait(&mut self) -> ExitStatus {
        self.process.wait().unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
