//! Which failures are tried again, after how long, and for how long.

use std::time::{Duration, SystemTime};

use dpk::{ErrorKind, Result};
use dpk_testkit::Response;
use dpk_testkit::Route::Manifest;
use ghcr_client::Notice;

use crate::fixture::{ALWAYS, Setup, assert_fails, digest, put_manifest, tagged};

fn slow_down() -> Response {
    Response::error(429, "TOOMANYREQUESTS")
}

#[test]
fn a_429_is_waited_out_for_as_long_as_it_asks() -> Result<()> {
    let in_seconds: fn() -> String = || "20".into();
    let as_a_date = || httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(21));
    for retry_after in [in_seconds, as_a_date] {
        let setup = Setup::new();
        setup.registry.fail(Manifest, 1, move |_| slow_down().header("retry-after", retry_after()));
        assert_eq!(tagged(&setup.guest(), "a")?, Some(digest("a")));
        assert!((15..=21).contains(&setup.clock.skipped().as_secs()));
        assert!(matches!(setup.notices()[..], [Notice::RateLimited(_)]));
    }
    Ok(())
}

#[test]
fn a_429_that_names_no_time_gets_longer_and_longer_waits() -> Result<()> {
    for response in [slow_down(), slow_down().header("retry-after", "soon")] {
        let setup = Setup::new();
        setup.registry.fail(Manifest, 7, move |_| response.clone());
        assert_eq!(tagged(&setup.guest(), "a")?, Some(digest("a")));
        assert!((12..=25).contains(&setup.clock.skipped().as_secs()));
    }
    Ok(())
}

#[test]
fn a_wait_past_the_deadline_is_not_begun() {
    for seconds in ["3600", "18446744073709551615"] {
        let setup = Setup::new();
        setup.registry.fail(Manifest, 1, move |_| slow_down().header("retry-after", seconds));
        let says =
            format!("429 Too Many Requests (TOOMANYREQUESTS), and asks for a wait of {seconds} s");
        assert_fails(tagged(&setup.guest(), "a"), ErrorKind::Io, &says);
        assert_eq!(setup.clock.skipped(), Duration::ZERO);
    }
}

#[test]
fn an_endless_429_ends_at_the_deadline_which_is_later_for_a_write() {
    let setup = Setup::new();
    setup.registry.fail(Manifest, ALWAYS, |_| slow_down().header("retry-after", 0));
    assert_fails(tagged(&setup.guest(), "a"), ErrorKind::Io, "429");
    let reading = setup.clock.skipped();
    assert_fails(put_manifest(&setup.owner(), "b", "b"), ErrorKind::Io, "429");
    let writing = setup.clock.skipped() - reading;
    assert!((25..=60).contains(&reading.as_secs()));
    assert!((500..=600).contains(&writing.as_secs()));
    assert!(setup.count(Manifest) < 60);
}

#[test]
fn a_server_error_is_tried_six_times_and_a_clients_error_once() -> Result<()> {
    let setup = Setup::new();
    for status in [408, 500, 502, 503, 504] {
        setup.registry.fail(Manifest, 5, move |_| Response::new(status));
        assert_eq!(tagged(&setup.guest(), "a")?, Some(digest("a")));
    }
    setup.routes();
    for (status, tries) in [(503, 6), (405, 1), (501, 1)] {
        setup.registry.fail(Manifest, ALWAYS, move |_| Response::new(status));
        assert_fails(tagged(&setup.guest(), "a"), ErrorKind::Io, &format!("answered {status}"));
        assert_eq!(setup.count(Manifest), tries);
    }
    Ok(())
}

#[test]
fn clients_that_fail_together_do_not_come_back_together() -> Result<()> {
    let wait = || {
        let setup = Setup::new();
        setup.registry.fail(Manifest, 1, |_| Response::new(503));
        tagged(&setup.guest(), "a").map(|_| setup.clock.skipped())
    };
    assert_ne!(wait()?, wait()?);
    Ok(())
}
