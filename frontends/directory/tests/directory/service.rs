//! Routes, enrolment, budgets, TLS and metrics.

use std::sync::{Arc, Barrier, mpsc};

use dpk_directory::ErrorKind::{Busy, Forged, Network, NotEnrolled, NotFound, Stale};
use dpk_directory::{
    Budgets, Client, Clock, FileStore, MemoryStore, Mutation, Server, ServerBuilder, SystemClock,
};
use serde_json::{Value, json};

use crate::fixture::{TestClock, client, endpoint, exchange, key, kind, record, soon, stamp};

fn start(server: ServerBuilder) -> Server {
    server
        .allow((1..=3).map(|seed| key(seed).public()))
        .start("127.0.0.1:0", MemoryStore::new(SystemClock::new().unwrap()))
        .unwrap()
}

fn ask(address: std::net::SocketAddr, method: &str, path: &str, body: &Value) -> (u16, Value) {
    let body = body.to_string();
    let response = exchange(
        address,
        format!("{method} {path} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len()),
    );
    (
        response[9..12].parse().unwrap(),
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap(),
    )
}

#[test]
fn each_route_answers_as_the_wire_format_says() {
    let server = start(Server::builder());
    let ask = |method, path: &str, body: &Value| ask(server.address(), method, path, body);
    let path = |seed| format!("/v1/records/{}", key(seed).public().to_string().to_uppercase());
    let none = &Value::Null;
    let first = json!(record(1, 2).envelope());
    let delete = json!(Mutation::delete(&key(1), stamp(3)).unwrap().envelope());
    assert_eq!(ask("GET", "/v1/health", none), (200, json!({"ok": true})));
    assert_eq!(
        [(); 2].map(|()| ask("PUT", "/v1/records", &first)),
        [(); 2].map(|()| (200, json!({"stored": true})))
    );
    assert_eq!(ask("GET", &path(1), none), (200, first.clone()));

    let mut posing = first.clone();
    posing["key"] = json!(key(2).public());
    let expired = Mutation::record(
        &key(1),
        dpk_directory::Stamp { expires_at: stamp(9).issued_at + 1, ..stamp(9) },
        &endpoint(1),
    )
    .unwrap();
    for (method, path, body, status) in [
        ("PUT", "/v1/records".into(), &json!({}), 400),
        ("GET", "/v1/records/nokey".into(), none, 400),
        ("PUT", "/v1/records".into(), &posing, 401),
        ("PUT", "/v1/records".into(), &delete, 401),
        ("DELETE", path(2), &delete, 401),
        ("PUT", "/v1/records".into(), &json!(record(4, 1).envelope()), 403),
        ("GET", path(4), none, 403),
        ("DELETE", path(4), &delete, 403),
        ("GET", path(2), none, 404),
        ("GET", "/metrics".into(), none, 404),
        ("POST", "/v1/records".into(), &first, 405),
        ("PUT", "/v1/records".into(), &json!(record(1, 1).envelope()), 409),
        ("PUT", "/v1/records".into(), &json!(expired.envelope()), 410),
    ] {
        assert_eq!(ask(method, &path, body).0, status, "{method} {path}");
    }
    assert_eq!(ask("DELETE", &path(1), &delete), (200, json!({"deleted": true})));
    assert_eq!([ask("GET", &path(1), none).0, ask("PUT", "/v1/records", &first).0], [404, 409]);
}

#[test]
fn one_abusive_publisher_cannot_block_anothers_renewal() {
    let mut budgets = Budgets::default();
    budgets.shared = 20;
    budgets.new_identities = 2;
    let server = start(Server::builder().budgets(budgets));
    let client = client(&server);
    let victims = record(2, 1);
    client.publish(&victims).unwrap();
    let admitted =
        (1..=40).filter(|&revision| client.publish(&record(1, revision)).is_ok()).count();
    assert_eq!(admitted, 1 + 1 + 20);

    // Replays and forgeries do not spend the victim's own budget either.
    let mut forged = json!(record(1, 99).envelope());
    forged["key"] = json!(key(2).public());
    let forged = Mutation::Record(serde_json::from_value(forged).unwrap());
    for _ in 0..130 {
        assert_eq!(
            [&victims, &forged].map(|mutation| kind(client.publish(mutation))),
            [Ok(()), Err(Forged)]
        );
    }
    let renewal = record(2, 2);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| client.publish(&renewal).unwrap());
        }
    });
    assert_eq!(
        [record(2, 3), record(3, 1), record(2, 1)].map(|mutation| kind(client.publish(&mutation))),
        [Err(Busy), Err(Busy), Err(Stale)]
    );
}

#[test]
fn with_no_worker_free_a_request_is_refused_and_metrics_still_answer() {
    let gate = Arc::new(Barrier::new(2));
    let clock = SystemClock::new().unwrap();
    let own = gate.clone();
    let is_first = std::sync::atomic::AtomicBool::new(true);
    // The first call into the store waits there, with its lock. The collector's is a second away.
    let store = MemoryStore::new(move || {
        if is_first.swap(false, std::sync::atomic::Ordering::SeqCst) {
            own.wait();
            own.wait();
        }
        clock.now()
    });
    let server = Server::builder()
        .workers(1)
        .allow([key(1).public()])
        .metrics("127.0.0.1:0".parse().unwrap());
    let server = server.start("127.0.0.1:0", store).unwrap();
    let client = client(&server);
    std::thread::scope(|scope| {
        let (sender, outcomes) = mpsc::channel();
        for (sender, client) in [(); 2].map(|()| (sender.clone(), &client)) {
            scope.spawn(move || sender.send(kind(client.resolve(&key(1).public())).map(drop)));
        }
        gate.wait();
        let refusal = outcomes.recv().unwrap();
        let metrics = ask(server.metrics_address().unwrap(), "GET", "/metrics", &Value::Null).1;
        gate.wait();
        assert_eq!([refusal, outcomes.recv().unwrap()], [Err(Busy), Err(NotFound)]);
        assert_eq!(metrics["responses"], json!({"429": 1}));
        assert_eq!(metrics["store"], json!("ready"));
    });
}

#[test]
fn a_key_that_is_no_longer_allowed_is_hidden_but_keeps_its_history() {
    let folder = tempfile::tempdir().unwrap();
    let clock = SystemClock::new().unwrap();
    let serve = |allowed: u8| {
        // The last one's threads let go of the store a moment after it is dropped.
        let store = soon(|| FileStore::open(folder.path(), clock).ok());
        Server::builder().allow([key(allowed).public()]).start("127.0.0.1:0", store).unwrap()
    };
    client(&serve(1)).publish(&record(1, 2)).unwrap();
    assert_eq!(kind(client(&serve(2)).resolve(&key(1).public())), Err(NotEnrolled));
    assert_eq!(kind(client(&serve(1)).publish(&record(1, 1))), Err(Stale));
}

#[test]
fn the_collector_runs_by_itself_and_a_clock_that_goes_back_is_told_once() {
    let clock = TestClock::new();
    let (sender, failures) = mpsc::channel();
    clock.pass(30);
    let store = MemoryStore::new(clock.clone());
    let gauges = dpk_directory::RecordStore::gauges(&store);
    let server = Server::builder()
        .allow([key(1).public()])
        .on_failure(move |error| sender.send(error.kind()).unwrap());
    let server = server.start("127.0.0.1:0", store).unwrap();
    client(&server).publish(&record(1, 1)).unwrap();
    clock.change(|time| time.wall -= 5);
    assert_eq!(
        [(); 2].map(|()| kind(client(&server).resolve(&key(1).public()))),
        [Err(Network), Err(Network)]
    );
    clock.pass(1000);
    soon(|| (gauges.retired() == 1).then_some(()));
    assert_eq!(Vec::from_iter(failures.try_iter()), [dpk_directory::ErrorKind::ClockBehind]);
}

#[test]
fn tls_needs_a_certificate_that_the_client_trusts() {
    let [own, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    let chain = own.cert.pem();
    let secret = own.signing_key.serialize_pem();
    assert!(Server::builder().tls(other.cert.pem().as_bytes(), secret.as_bytes()).is_err());
    let server = start(Server::builder().tls(chain.as_bytes(), secret.as_bytes()).unwrap());
    let secure = Client::new(&format!("https://{}", server.address())).unwrap();
    for distrustful in [
        client(&server),
        secure.clone(),
        secure.clone().trust(other.cert.pem().as_bytes()).unwrap(),
    ] {
        assert_eq!(kind(distrustful.publish(&record(1, 1))), Err(Network));
    }
    let secure = secure.trust(chain.as_bytes()).unwrap();
    secure.publish(&record(1, 1)).unwrap();
    assert_eq!(secure.resolve(&key(1).public()).unwrap().endpoint, endpoint(1));
}
