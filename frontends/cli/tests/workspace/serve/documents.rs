//! The documents and the page, and whether the server keeps to them.

use std::path::Path;

use dpk_testkit::E2E;

use super::client::{get, send};
use super::{fill, serve_folder};
use crate::fixture::{Sandbox, run};

#[test]
fn documents_keep_their_promises() {
    let sandbox = Sandbox::with_corpus();
    let server = serve_folder(&sandbox);
    let stable = get(server.origin(), "/stable.json").text();
    let committed = Path::new(E2E).join("../spec/stable.json");
    if std::env::var_os("DPK_UPDATE_VECTORS").is_some() {
        std::fs::write(&committed, &stable).unwrap();
    }
    assert!(
        stable == std::fs::read_to_string(committed).unwrap(),
        "the routes have changed; DPK_UPDATE_VECTORS=1 accepts that"
    );
    assert!(get(server.origin(), "/llms-full.txt").text().len() < 12_000);
    let page = send(server.origin(), "GET", "/", &[("accept", "text/html,*/*")], "");
    assert!(page.text().starts_with("<!doctype html>"));
    assert!(page.body.len() < 42_000);
}

#[test]
#[ignore = "needs schemathesis"]
fn schemathesis_finds_no_server_error_and_no_answer_outside_the_schema() {
    let sandbox = fill("corpus");
    let server = serve_folder(&sandbox);
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    let mut command = sandbox.program("schemathesis");
    command.args([
        "run",
        "--seed=1",
        "--max-examples=20",
        "--phases=examples,coverage,fuzzing",
        "--checks",
        checks,
    ]);
    let outcome = run(command.arg(format!("{}/openapi.json", server.origin())));
    assert!(outcome.code == Some(0), "{}{}", outcome.stdout, outcome.stderr);
    assert!(outcome.stdout.contains("Tested: 28"), "{}{}", outcome.stdout, outcome.stderr);
}
