//! The announce loop.

use std::cell::Cell;

use dpk_directory::{ErrorKind, MemoryStore, Server};

use crate::fixture::{TestClock, client, events, key, kind, record};

#[test]
fn it_renews_follows_the_address_and_outlasts_a_clock_that_is_ahead() {
    let ours = TestClock::new();
    let theirs = TestClock::new();
    let port = Cell::new(1);
    theirs.pass(1);
    let server = Server::builder()
        .allow([key(1).public()])
        .start("127.0.0.1:0", MemoryStore::new(theirs.clone()))
        .unwrap();
    let script = |count| {
        match count {
            1 => {
                theirs.pass(10);
                ours.pass(10);
            }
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
fn a_bad_address_is_fatal_at_first_and_tried_again_later() {
    let clock = TestClock::new();
    let port = Cell::new(0);
    let server = Server::builder()
        .allow([key(1).public()])
        .start("127.0.0.1:0", MemoryStore::new(clock.clone()))
        .unwrap();
    assert_eq!(kind(events(client(&server), &clock, &port, |_| true)), Err(ErrorKind::Malformed));

    port.set(1);
    let script = |count| {
        port.set(if count == 1 { 0 } else { 2 });
        clock.pass(1);
        count < 3
    };
    assert_eq!(
        events(client(&server), &clock, &port, script).unwrap(),
        [Ok(1), Err(ErrorKind::Malformed), Ok(2)]
    );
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
