//! The limits of `dpk-directory` in `docs/limits.md`, each under caps on memory and CPU time.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use dpk_directory::SecretKey;
use dpk_testkit::{Response, Served, Site};

use crate::fixture::key;

/// Prepares the command to run with 128 MiB and 30 seconds of CPU time. A process that passes
/// either is killed by a signal.
fn capped(folder: &Path, line: &str) -> Command {
    let script = "ulimit -c 0 && ulimit -d 131072 && ulimit -t 30 && exec \"$@\"";
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh", env!("CARGO_BIN_EXE_dpk-directory")]);
    command.args(line.split(' ')).current_dir(folder);
    command
}

#[test]
fn a_command_refuses_what_is_past_a_limit() {
    let folder = tempfile::tempdir().unwrap();
    let site = Site::start();
    let path = |name| folder.path().join(name);
    fs::File::create(path("vast")).unwrap().set_len(8 << 30).unwrap();
    let public = |n: u16| {
        let seed = std::array::from_fn(|at| n.to_le_bytes()[at % 2]);
        format!("{}\n", SecretKey::from_seed(seed).public())
    };
    fs::write(path("keys"), String::from_iter((0..4097).map(public))).unwrap();
    key(1).write_new(&path("key")).unwrap();
    let addresses = String::from_iter((1..=50_000).map(|port| format!("192.0.2.1:{port}\n")));
    fs::write(path("addresses"), addresses).unwrap();
    site.script(|_, _| Response::new(200).body(vec![b' '; 1 << 20]));

    let serve = "serve --listen 127.0.0.1:0 --state state --allow-file";
    let directory = format!("--directory {}", site.url(""));
    let announce = format!("announce --key key {directory} --once");
    let relays = String::from_iter((0..1000).map(|n| format!(" --relay https://r{n}.example")));
    for (line, text) in [
        (format!("{serve} vast"), "vast: it is over the limit of 1 MiB"),
        (format!("{serve} keys"), "4096 keys at most"),
        ("public-key vast".into(), "vast: it holds no secret key"),
        (format!("{announce} --address-file addresses"), "32"),
        (format!("{announce}{relays}"), "8 relays at most"),
        (format!("{announce} --relay https://{}.example", "a".repeat(60_000)), "512"),
        (format!("resolve {} {directory}", key(1).public()), "a body has 256 KiB at most"),
    ] {
        let output = capped(folder.path(), &line).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{line}: {said}");
        assert!(said.contains(text), "{line}: {said}");
    }
}

#[test]
fn a_database_past_the_limit_is_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let serve = "serve --state state";
    drop(Served::start(&mut capped(folder.path(), serve)));
    let database = fs::File::options().write(true).open(folder.path().join("state/records.redb"));
    database.unwrap().set_len(8 << 30).unwrap();

    let output = capped(folder.path(), &format!("{serve} --listen 127.0.0.1:0")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1), "{said}");
    assert!(said.contains("256 MiB"), "{said}");
}

#[test]
fn the_server_refuses_what_is_past_a_limit() {
    let folder = tempfile::tempdir().unwrap();
    let server = Served::start(&mut capped(folder.path(), "serve --state state"));
    let put = |len: usize, body: &str| {
        format!("PUT /v1/records HTTP/1.1\r\nHost: a\r\nContent-Length: {len}\r\n\r\n{body}")
    };
    let payload = format!("{{\"payload\":[{}0]}}", "0,".repeat(100_000));
    for (request, status, text) in [
        (
            format!("GET / HTTP/1.1\r\nX: {}", "a".repeat(9000)),
            400,
            "a head has 8192 bytes at most",
        ),
        (put(1 << 30, ""), 413, "a body has 256 KiB at most"),
        (put(payload.len(), &payload), 400, "8192"),
        ("GET /v1/health HTTP/1.0\r\n\r\n".into(), 200, "ok"),
    ] {
        let mut socket = TcpStream::connect(&server.origin()["http://".len()..]).unwrap();
        let mut answer = String::new();
        socket.write_all(request.as_bytes()).unwrap();
        socket.read_to_string(&mut answer).unwrap();
        let is_right = answer.starts_with(&format!("HTTP/1.1 {status} ")) && answer.contains(text);
        assert!(is_right, "{request:.60}: {answer}");
    }
}
