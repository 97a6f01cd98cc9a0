//! Tokens, and who gets to see a credential.

use std::time::Duration;

use dpk::{ErrorKind, Result};
use dpk_testkit::Route::{Blob, Manifest, SignedUrl, Token};
use dpk_testkit::{Response, StandIn};
use futures_util::future::try_join_all;
use ghcr_client::Credentials;
use pollster::block_on;

use crate::fixture::{ALWAYS, Setup, assert_fails, digest, tagged};

/// The header for `synthetic-user:synthetic-password`.
const LOGIN: &str = "Basic c3ludGhldGljLXVzZXI6c3ludGhldGljLXBhc3N3b3Jk";

fn private() -> Setup {
    let setup = Setup::new();
    setup.registry.make_private();
    setup
}

#[test]
fn a_public_package_is_read_with_no_login_even_by_its_owner() -> Result<()> {
    let setup = Setup::new();
    let lazy =
        setup.client(|builder| builder.credentials_from(|_| panic!("nothing asked for a login")));
    for store in [setup.guest(), setup.owner(), lazy] {
        assert_eq!(tagged(&store, "a")?, Some(digest("a")));
        let [request] = &setup.registry.take_log()[..] else { panic!("more than one request") };
        assert_eq!(request.header("authorization"), Some("Bearer QQ=="));
        assert!(request.header("user-agent").unwrap().starts_with("dpk/"));
    }
    Ok(())
}

#[test]
fn a_registry_that_refuses_the_guest_token_is_asked_for_its_challenge() -> Result<()> {
    let setup = Setup::new();
    setup.registry.script(|exchange| match exchange.request.header("authorization") {
        Some("Bearer QQ==") => Response::error(403, "DENIED"),
        _ => exchange.usual(),
    });
    let store = setup.guest();
    assert_eq!(tagged(&store, "a")?, tagged(&store, "a")?);
    assert_eq!(setup.routes(), [Manifest, Manifest, Token, Manifest, Manifest]);
    Ok(())
}

#[test]
fn a_private_package_says_what_is_wrong_with_the_credentials() {
    let setup = private();
    assert_fails(tagged(&setup.guest(), "a"), ErrorKind::Denied, "none were given");
    let wrong = setup.client(|builder| builder.credentials(Credentials::password("me", "secret")));
    assert_fails(tagged(&wrong, "a"), ErrorKind::Denied, "the credentials are wrong");
    assert_eq!(setup.count(Token), 2);
}

#[test]
fn a_private_tag_that_is_hidden_from_guests_is_found_by_its_owner() -> Result<()> {
    let setup = private();
    setup.registry.script(|exchange| match exchange.request.header("authorization") {
        Some("Bearer QQ==") => Response::error(404, "MANIFEST_UNKNOWN"),
        _ => exchange.usual(),
    });
    assert_eq!(tagged(&setup.owner(), "a")?, Some(digest("a")));
    Ok(())
}

#[test]
fn reads_side_by_side_share_one_token_and_one_signed_url_as_often_as_they_lapse() -> Result<()> {
    let setup = private();
    let store = setup.owner();
    for _ in 0..3 {
        block_on(try_join_all((0..40).map(|at| setup.fetch(&store, at..at + 100))))?;
        let routes = setup.routes();
        let count = |route| routes.iter().filter(|&&logged| logged == route).count();
        assert_eq!(count(Token), 1);
        assert_eq!(count(Blob), 2);
        setup.registry.fail(SignedUrl, 1, |exchange| {
            exchange.expire_all();
            exchange.usual()
        });
    }
    Ok(())
}

#[test]
fn a_token_is_renewed_before_its_time_is_up() -> Result<()> {
    let setup = private();
    let store = setup.owner();
    tagged(&store, "a")?;
    setup.routes();
    for (seconds, routes) in [(5, &[Manifest][..]), (50, &[Token, Manifest])] {
        setup.clock.skip(Duration::from_secs(seconds));
        tagged(&store, "a")?;
        assert_eq!(setup.routes(), routes);
    }
    Ok(())
}

#[test]
fn the_password_goes_to_the_token_service_alone_and_nothing_to_the_blob_host() -> Result<()> {
    let setup = private();
    setup.read(&setup.owner(), 0..10)?;
    let log = setup.registry.take_log();
    let sent = Vec::from_iter(
        log.iter().map(|request| (request.route(), request.header("authorization"))),
    );
    let guest = Some("Bearer QQ==");
    let token = Some("Bearer secret-token-2");
    assert_eq!(sent, [(Blob, guest), (Token, Some(LOGIN)), (Blob, token), (SignedUrl, None)]);
    Ok(())
}

#[test]
fn another_origin_gets_no_credential_even_if_it_asks() {
    let setup = private();
    let other = StandIn::start();
    let elsewhere = other.address().replace("/example/", "/v2/example/") + "/obs/manifests/a";
    setup.registry.fail(Manifest, ALWAYS, move |exchange| match exchange.usual() {
        Response { status: 200, .. } => Response::new(302).header("location", &elsewhere),
        refusal => refusal,
    });
    assert_fails(tagged(&setup.owner(), "a"), ErrorKind::Io, "answered 401");
    let log = other.take_log();
    assert!(!log.is_empty());
    assert!(log.iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn a_basic_challenge_is_answered_once() -> Result<()> {
    let setup = Setup::new();
    setup.registry.script(|exchange| match exchange.request.header("authorization") {
        Some(LOGIN) => exchange.as_if(&exchange.request.with("authorization", Some("Bearer QQ=="))),
        _ => Response::new(401).header("www-authenticate", r#"Basic realm="synthetic""#),
    });
    let store = setup.owner();
    assert_eq!(tagged(&store, "a")?, tagged(&store, "a")?);
    assert_eq!(setup.count(Manifest), 3);

    let wrong = setup.client(|builder| builder.credentials(Credentials::password("me", "secret")));
    assert_fails(tagged(&wrong, "a"), ErrorKind::Denied, "the credentials are wrong");
    assert_eq!(setup.count(Manifest), 2);
    assert_fails(tagged(&setup.guest(), "a"), ErrorKind::Denied, "none were given");
    Ok(())
}

#[test]
fn a_refresh_token_is_posted_as_a_form() -> Result<()> {
    let setup = private();
    setup.registry.fail(Token, ALWAYS, |exchange| {
        let form = String::from_utf8_lossy(&exchange.request.body);
        let mut request = exchange.request.with("authorization", Some(LOGIN));
        if form.ends_with("grant_type=refresh_token&client_id=dpk&refresh_token=secret%26") {
            request.query.insert("scope".into(), "repository:example/corpus/obs:pull".into());
        }
        let issued = exchange.as_if(&request);
        let body = String::from_utf8_lossy(&issued.body).replace("\"token", "\"access_token");
        issued.body(body)
    });
    let store = setup.client(|builder| builder.credentials(Credentials::refresh_token("secret&")));
    assert_eq!(tagged(&store, "a")?, Some(digest("a")));
    Ok(())
}

#[test]
fn a_token_service_that_makes_no_sense_is_an_error_that_quotes_none_of_it() {
    let setup = private();
    for body in [r#"{"token":["secret"]}"#, r#"{"token":"secret\n"}"#, "{}", "<html>secret"] {
        setup.registry.fail(Token, ALWAYS, move |_| Response::new(200).body(body));
        assert_fails(tagged(&setup.owner(), "a"), ErrorKind::Io, "no usable token");
    }
    setup.routes();
    setup.registry.fail(Token, ALWAYS, |_| Response::new(200).body(r#"{"token":"secret"}"#));
    assert_fails(tagged(&setup.owner(), "a"), ErrorKind::Denied, "403");
    assert_eq!(setup.count(Token), 3);
}
