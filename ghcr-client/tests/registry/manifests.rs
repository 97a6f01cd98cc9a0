//! Manifests that are not what they should be.

use dpk::store::{Package, Store};
use dpk::{ErrorKind, Result};
use dpk_testkit::Route::Manifest;
use dpk_testkit::{Delivery, Response};
use pollster::block_on;

use crate::fixture::{ALWAYS, Setup, assert_fails, digest, manifest, tagged};

#[test]
fn a_manifest_must_have_the_digest_that_was_asked_for_and_the_one_stated() {
    let setup = Setup::new();
    setup.registry.fail(Manifest, ALWAYS, |exchange| exchange.usual().garbled());
    assert_fails(tagged(&setup.guest(), "a"), ErrorKind::Corrupt, &digest("a").to_string());

    setup.registry.fail(Manifest, ALWAYS, |_| {
        Response::new(200).header("docker-content-digest", digest("b")).body(manifest("b"))
    });
    let found = block_on(setup.guest().manifest(Package::Obs, &digest("a").into()));
    assert_fails(found, ErrorKind::Corrupt, &format!("{}, not {}", digest("b"), digest("a")));
}

#[test]
fn a_cut_manifest_is_fetched_again() -> Result<()> {
    let setup = Setup::new();
    setup.registry.fail(Manifest, 2, |exchange| exchange.usual().delivery(Delivery::CutAfter(50)));
    assert_eq!(tagged(&setup.guest(), "a")?, Some(digest("a")));
    Ok(())
}

#[test]
fn an_endless_manifest_or_error_is_not_read_to_its_end() {
    let setup = Setup::new();
    for (status, kind, says) in
        [(200, ErrorKind::Limit, "over 4194304 bytes"), (400, ErrorKind::Io, "answered 400")]
    {
        setup.registry.fail(Manifest, ALWAYS, move |_| {
            Response::new(status).body("secret".repeat(1000)).delivery(Delivery::Endless)
        });
        assert_fails(tagged(&setup.guest(), "a"), kind, says);
    }
}
