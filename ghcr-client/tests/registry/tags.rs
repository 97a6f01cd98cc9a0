//! Lists of tags, page by page.

use std::sync::atomic::{AtomicUsize, Ordering};

use dpk::store::{Package, Store};
use dpk::{ErrorKind, Result};
use dpk_testkit::Route::Tags;
use dpk_testkit::{Delivery, Response};
use pollster::block_on;

use crate::fixture::{ALWAYS, Setup, assert_fails, put_manifest};

fn list(setup: &Setup) -> Result<Vec<String>> {
    block_on(setup.guest().tags(Package::Obs))
}

fn page(tags: &str, next: &str) -> Response {
    let body = format!(r#"{{"tags":{tags}}}"#);
    Response::new(200).header("link", format_args!(r#"<{next}>; rel="next""#)).body(body)
}

#[test]
fn every_page_is_read_even_if_one_fails_at_first() -> Result<()> {
    let setup = Setup::new();
    let owner = setup.owner();
    for tag in ["g", "f", "e", "d", "c", "b"] {
        put_manifest(&owner, tag, "a")?;
    }
    let requests = AtomicUsize::new(0);
    setup.registry.fail(Tags, ALWAYS, move |exchange| {
        let mut request = exchange.request.clone();
        request.query.insert("n".into(), "2".into());
        match requests.fetch_add(1, Ordering::SeqCst) {
            2 => Response::new(502),
            _ => exchange.as_if(&request),
        }
    });
    assert_eq!(list(&setup)?, ["a", "b", "c", "d", "e", "f", "g"]);
    assert_eq!(setup.count(Tags), 5);
    Ok(())
}

#[test]
fn a_list_may_be_null_or_absent() -> Result<()> {
    let setup = Setup::new();
    for body in [r#"{"tags":null}"#, "{}"] {
        setup.registry.fail(Tags, 1, move |_| Response::new(200).body(body));
        assert!(list(&setup)?.is_empty());
    }
    Ok(())
}

#[test]
fn pages_that_loop_or_stray_are_an_error_at_once() {
    let setup = Setup::new();
    for (tags, next, says) in [
        (r#"["a"]"#, "?n=1000", "in a loop"),
        ("[]", "?last=a", "in a loop"),
        (r#"["a"]"#, "/v2/other/tags/list", "not of this list"),
        (r#"["a"]"#, "https://127.0.0.1/v2/example/corpus/obs/tags/list", "not of this list"),
    ] {
        setup.registry.fail(Tags, ALWAYS, move |_| page(tags, next));
        assert_fails(list(&setup), ErrorKind::Io, says);
        assert!(setup.count(Tags) <= 2);
    }

    let pages = AtomicUsize::new(0);
    setup.registry.fail(Tags, ALWAYS, move |_| {
        page(r#"["a"]"#, &format!("?page={}", pages.fetch_add(1, Ordering::SeqCst)))
    });
    assert_fails(list(&setup), ErrorKind::Io, "in a loop");
}

#[test]
fn a_list_that_breaks_off_is_not_taken_for_a_short_one() {
    let setup = Setup::new();
    for (second, kind) in [
        (Response::error(404, "NAME_UNKNOWN"), ErrorKind::NotFound),
        (Response::new(200).body("<html>"), ErrorKind::Io),
        (Response::new(200).body(" ".repeat(9000)).delivery(Delivery::Endless), ErrorKind::Limit),
    ] {
        setup.registry.fail(Tags, ALWAYS, move |exchange| {
            match exchange.request.query.get("last") {
                None => page(r#"["a"]"#, "?last=a"),
                Some(_) => second.clone(),
            }
        });
        assert_fails(list(&setup), kind, "the tags of obs");
    }
}
