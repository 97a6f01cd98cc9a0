//! Synthetic keys and records, a clock that tests can move, and shorthands for the command.

use std::cell::Cell;
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dpk_directory::{
    Announcer, Client, Clock, Endpoint, ErrorKind, Event, Issuer, Mutation, Result, SecretKey,
    Server, Service, Stamp, SystemClock, Time,
};

pub(crate) fn key(seed: u8) -> SecretKey {
    SecretKey::from_seed([seed; 32])
}

pub(crate) fn endpoint(port: u16) -> Endpoint {
    Endpoint::new().address(([192, 0, 2, 1], port).into()).service(Service::Sync)
}

pub(crate) fn now() -> u64 {
    SystemClock::new().unwrap().now().wall
}

/// Returns a stamp that holds from a minute ago for some minutes.
pub(crate) fn stamp(revision: u64) -> Stamp {
    Stamp { revision, issued_at: now() - 60, expires_at: now() + 200 }
}

pub(crate) fn record(seed: u8, revision: u64) -> Mutation {
    Mutation::record(&key(seed), stamp(revision), &endpoint(revision as u16)).unwrap()
}

pub(crate) fn kind<T>(outcome: Result<T>) -> Result<T, ErrorKind> {
    outcome.map_err(|error| error.kind())
}

pub(crate) fn client(server: &Server) -> Client {
    Client::new(&format!("http://{}", server.address())).unwrap()
}

/// A clock that starts a minute ago, so that what it stamps is fresh by the real clock.
#[derive(Clone)]
pub(crate) struct TestClock(Arc<Mutex<Time>>);

impl TestClock {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Time { wall: now() - 60, boot: 1, continuous: Duration::ZERO })))
    }

    pub(crate) fn change(&self, change: impl FnOnce(&mut Time)) {
        change(&mut self.0.lock().unwrap());
    }

    pub(crate) fn pass(&self, seconds: u64) {
        self.change(|time| {
            time.wall += seconds;
            time.continuous += Duration::from_secs(seconds);
        });
    }
}

impl Clock for TestClock {
    fn now(&self) -> Time {
        *self.0.lock().unwrap()
    }
}

/// Sends these bytes to a server, and returns all that it answers.
pub(crate) fn exchange(address: SocketAddr, request: impl AsRef<[u8]>) -> String {
    let mut socket = TcpStream::connect(address).unwrap();
    let mut response = String::new();
    socket.write_all(request.as_ref()).and_then(|()| socket.shutdown(Shutdown::Write)).ok();
    socket.read_to_string(&mut response).ok();
    response
}

/// Returns a client whose one request gets `response`, whatever that is.
pub(crate) fn answered_with(response: impl Into<Vec<u8>>) -> Client {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let response = response.into();
    let client = Client::new(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        socket
            .write_all(&response)
            .and_then(|()| socket.shutdown(Shutdown::Write))
            .and_then(|()| socket.read_to_end(&mut Vec::new()))
    });
    client
}

/// Calls `poll` until it gives something, for 30 seconds at most.
pub(crate) fn soon<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let mut polls = (0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    polls.find_map(|_| poll()).expect("it did not happen in 30 s")
}

/// Runs an announcer, and returns each event as its revision or its kind of error. `after` gets
/// their count so far, and returns whether to go on.
pub(crate) fn events(
    client: Client,
    clock: &TestClock,
    port: &Cell<u16>,
    mut after: impl FnMut(usize) -> bool,
) -> Result<Vec<Result<u64, ErrorKind>>> {
    let announcer = Announcer::new(Issuer::in_memory(key(1), clock.clone()), client)
        .life(Duration::from_secs(30));
    let mut events = Vec::new();
    let mut polls = 0;
    let on_event = |event: Event<'_>| {
        polls += 1;
        assert!(polls < 5000, "{events:?}");
        events.push(match event {
            Event::Published(revision) => Ok(revision),
            Event::Retrying(error) => Err(error.kind()),
            _ => return ControlFlow::Continue(()),
        });
        if after(events.len()) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    announcer
        .poll(Duration::from_millis(5))
        .run(|| Ok(endpoint(port.get())), on_event)
        .map(|()| events)
}

pub(crate) fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dpk-directory"));
    command.current_dir(folder).args(line.split(' '));
    command
}

/// How a run of `dpk-directory` ended.
pub(crate) struct Run {
    pub(crate) status: i32,
    /// Its stdout and then its stderr, trimmed.
    pub(crate) printed: String,
}

pub(crate) fn run(folder: &Path, line: &str) -> Run {
    let output = command(folder, line).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Run { status: output.status.code().unwrap(), printed: printed.trim().into() }
}
