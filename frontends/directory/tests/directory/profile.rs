//! The subset of HTTP that the server and the client accept.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use dpk_directory::{Client, ErrorKind, MemoryStore, Mutation, Server, Stamp};

use crate::fixture::{TestClock, answered_with, endpoint, exchange, key, kind, record};

#[test]
fn the_server_refuses_all_that_is_ambiguous() {
    let server =
        Server::builder().start("127.0.0.1:0", MemoryStore::new(TestClock::new())).unwrap();
    let status = |request: &str| {
        exchange(server.address(), request.replace('|', "\r\n"))
            .get(9..12)
            .unwrap_or("none")
            .to_owned()
    };
    let with = |fields: &str| format!("GET /v1/health HTTP/1.1|Host: a|{fields}|");
    let padded = |len: usize| with(&format!("X: {}|", "a".repeat(len - 41)));
    let taken = [
        "GET /v1/health HTTP/1.0||".into(),
        with(""),
        with("Content-Length: 2|Content-Encoding: Identity|X:\ta|") + "\u{e9}GET",
        padded(8192),
    ];
    for request in taken {
        assert_eq!(status(&request), "200", "{request:?}");
    }

    let fields = [
        "Content-Length: 0|Content-Length: 0|",
        "Content-Length: 0, 0|",
        "Content-Length: +0|",
        "Content-Length:|",
        "Content-Length : 0|",
        "Transfer-Encoding: chunked|",
        "Content-Encoding: gzip|",
        "Expect: 100-continue|",
        "Host: a|",
        "X: a| b|",
        "X: \u{e9}|",
        "X: a\rb|",
        "X: a\nY: b|",
        "X: \0|",
        "X: \x7f|",
        "X(: a|",
    ];
    let starts = [
        "GET /v1/health HTTP/1.1||",
        "GET /v1/health HTTP/1.1|Host: a b||",
        "GET /v1/health HTTP/1.1|Host: u@a||",
        "GET /v1/health HTTP/1.1|Host:||",
        "GET /v1/health HTTP/1.2|Host: a||",
        "GET /v1/health? HTTP/1.0||",
        "GET /v1/health#a HTTP/1.0||",
        "GET /v1\\health HTTP/1.0||",
        "GET http://a/v1/health HTTP/1.0||",
        "GET  /v1/health HTTP/1.0||",
        "|GET /v1/health HTTP/1.0||",
        "GET /v1/health HTTP/1.0\n\n",
        "ABCDEFGHIJKLMNOPQ /v1/health HTTP/1.0||",
    ];
    for request in fields
        .map(with)
        .into_iter()
        .chain(starts.map(String::from))
        .chain([padded(8193), format!("GET /{} HTTP/1.0||", "a".repeat(512))])
    {
        assert_eq!(status(&request), "400", "{request:?}");
    }
    assert_eq!(status(&(with("Content-Length: 262145|") + &"a".repeat(262_145))), "413");
    assert_eq!(status(&with("Content-Length: 99999999999999999999999|")), "413");
    assert_eq!(status(&with("Content-Length: 1|")), "none");

    assert_eq!(
        exchange(server.address(), "GET /v1/health HTTP/1.0\r\n\r\n".repeat(2))
            .matches("HTTP/1.1")
            .count(),
        1
    );
    for (fields, status) in [("", "405"), ("Content-Length: 300000\r\n", "413")] {
        let response =
            exchange(server.address(), format!("HEAD /v1/health HTTP/1.0\r\n{fields}\r\n"));
        assert!(response[9..].starts_with(status), "{response}");
        assert!(response.ends_with("\r\n\r\n"), "{response}");
    }
}

#[test]
fn the_client_refuses_the_same_and_checks_each_record_itself() {
    let resolve = |head: &str, mutation: &Mutation| {
        let body = serde_json::to_string(mutation.envelope()).unwrap();
        let head = head
            .replace("LENGTH", &format!("Content-Length: {}|", body.len()))
            .replace('|', "\r\n");
        kind(answered_with(format!("HTTP/1.1 {head}\r\n{body}")).resolve(&key(1).public()))
            .map(|record| record.stamp.revision)
    };
    let sound = record(1, 7);
    assert_eq!(resolve("200 OK|LENGTH", &sound), Ok(7));
    for head in [
        "200 OK|",
        "200 OK|LENGTHLENGTH",
        "200 OK|Transfer-Encoding: chunked|LENGTH",
        "100 Continue||HTTP/1.1 200 OK|LENGTH",
        "600 No|LENGTH",
        "204 None|LENGTH",
        "304 Same|LENGTH",
        "200 OK|Content-Length: 262145|",
        "200 OK|Content-Length: 9999|",
        "404 \u{e9}|LENGTH",
        "503 Down|LENGTH",
    ] {
        assert_eq!(resolve(head, &sound), Err(ErrorKind::Network), "{head}");
    }

    let old =
        Mutation::record(&key(1), Stamp { revision: 1, issued_at: 1, expires_at: 2 }, &endpoint(1))
            .unwrap();
    let delete = Mutation::delete(&key(1), crate::fixture::stamp(1)).unwrap();
    let refusals = [old, record(2, 1), delete].map(|mutation| resolve("200 OK|LENGTH", &mutation));
    assert_eq!(refusals, [Err(ErrorKind::Expired), Err(ErrorKind::Forged), Err(ErrorKind::Forged)]);
    assert_eq!(
        kind(answered_with("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").publish(&sound)),
        Err(ErrorKind::Network)
    );
}

#[test]
fn no_trickle_outlasts_a_deadline_and_connections_are_counted() {
    let server = Server::builder().deadline(Duration::from_millis(300)).connections(1);
    let server = server.start("127.0.0.1:0", MemoryStore::new(TestClock::new())).unwrap();
    let mut slow = TcpStream::connect(server.address()).unwrap();
    slow.write_all(b"GET /").unwrap();
    let cut_off = (0..1000).position(|_| {
        std::thread::sleep(Duration::from_millis(20));
        slow.write_all(b"a").is_err()
    });
    assert!(cut_off.is_some_and(|bytes| bytes < 400));

    let server = Server::builder()
        .connections(1)
        .start("127.0.0.1:0", MemoryStore::new(TestClock::new()))
        .unwrap();
    let mut first = TcpStream::connect(server.address()).unwrap();
    assert_eq!(exchange(server.address(), "GET /v1/health HTTP/1.0\r\n\r\n"), "");
    first.write_all(b"GET /v1/health HTTP/1.0\r\n\r\n").unwrap();
    assert!(first.read_to_end(&mut Vec::new()).unwrap() > 0);

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::new(&format!("http://{}", silent.local_addr().unwrap()))
        .unwrap()
        .deadline(Duration::from_millis(100));
    assert!(client.resolve(&key(1).public()).unwrap_err().to_string().contains("the time is up"));
}
