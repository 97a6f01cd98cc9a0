//! The announce loop.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::Duration;

use dpk_directory::{Announcer, Client, ErrorKind, Event, Issuer, MemoryStore, Result, Server};
use dpk_testkit::{Delivery, Response, Site};

use crate::fixture::{TestClock, client, endpoint, key, kind, record};

/// Each event, as its revision or its kind of error. `after` gets their count so far, and says when to stop.
fn events(
    client: Client,
    clock: &TestClock,
    port: &Cell<u16>,
    mut after: impl FnMut(usize) -> bool,
) -> Result<Vec<Result<u64, ErrorKind>>> {
    let announcer = Announcer::new(Issuer::in_memory(key(1), clock.clone()), client)
        .life(Duration::from_secs(30));
    let (mut events, mut polls) = (Vec::new(), 0);
    let tell = |event: Event<'_>| {
        polls += 1;
        assert!(polls < 5000, "{events:?}");
        events.push(match event {
            Event::Published(revision) => Ok(revision),
            Event::Retrying(error) => Err(error.kind()),
            _ => return ControlFlow::Continue(()),
        });
        if after(events.len()) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    announcer.poll(Duration::from_millis(5)).run(|| Ok(endpoint(port.get())), tell).map(|()| events)
}

#[test]
fn it_renews_follows_the_address_and_outlasts_a_clock_that_is_ahead() {
    let (ours, theirs, port) = (TestClock::new(), TestClock::new(), Cell::new(1));
    theirs.pass(1);
    let server = Server::builder()
        .allow([key(1).public()])
        .start("127.0.0.1:0", MemoryStore::new(theirs.clone()))
        .unwrap();
    let script = |count| {
        match count {
            1 => [&theirs, &ours].into_iter().for_each(|clock| clock.pass(10)),
            2 => port.set(2),
            3 => ours.pass(15),
            6 => theirs.pass(15),
            _ => {}
        }
        count < 7
    };
    let expired = Err(ErrorKind::Expired);
    assert_eq!(
        events(client(&server), &ours, &port, script).unwrap(),
        [Ok(1), Ok(2), Ok(3), expired, expired, expired, Ok(5)]
    );
}

#[test]
fn it_retries_the_same_bytes_and_answers_410_with_one_successor() {
    let (site, clock) = (Site::start(), TestClock::new());
    let stored = Response::new(200).body(r#"{"stored":true}"#);
    let mut script = [
        Response::new(429),
        Response::new(500),
        stored.clone().delivery(Delivery::Lost),
        Response::new(410),
        Response::new(503),
        stored,
    ]
    .into_iter();
    let mut next =
        || script.next().map(|response| site.script(move |_, _| response.clone())).is_some();
    next();
    let outcomes =
        events(Client::new(&site.url("")).unwrap(), &clock, &Cell::new(1), |_| next()).unwrap();
    assert_eq!(outcomes.last(), Some(&Ok(2)));
    let mut bodies = Vec::from_iter(site.take_log().into_iter().map(|(request, _)| request.body));
    assert_eq!((bodies.len(), bodies[3] == bodies[0], bodies[5] == bodies[4]), (6, true, true));
    bodies.dedup();
    assert_eq!(bodies.len(), 2);
}

#[test]
fn a_lost_state_or_a_key_that_is_not_enrolled_is_fatal() {
    let clock = TestClock::new();
    clock.pass(30);
    for (allowed, refusal) in [(1, ErrorKind::Stale), (2, ErrorKind::NotEnrolled)] {
        let server = Server::builder()
            .allow([key(allowed).public()])
            .start("127.0.0.1:0", MemoryStore::new(clock.clone()))
            .unwrap();
        client(&server).publish(&record(allowed, 5)).unwrap();
        assert_eq!(kind(events(client(&server), &clock, &Cell::new(1), |_| true)), Err(refusal));
    }
}
