//! The announce loop, against a directory that goes wrong.

use std::cell::Cell;

use dpk_directory::Client;
use dpk_testkit::{Delivery, Response, Site};

use crate::fixture::{TestClock, events};

#[test]
fn it_retries_the_same_bytes_and_answers_410_with_one_successor() {
    let site = Site::start();
    let clock = TestClock::new();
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
    assert_eq!(bodies.len(), 6);
    assert_eq!(bodies[3], bodies[0]);
    assert_eq!(bodies[5], bodies[4]);
    bodies.dedup();
    assert_eq!(bodies.len(), 2);
}
