//! The npm package's own tests, its size, and the examples of the READMEs.

use std::fs;

use dpk_testkit::{PASSWORD, StandIn, USER, Workerd};

use super::{in_app, node};
use crate::fixture::{Sandbox, run};
use crate::serve::client::{get, send};
use crate::serve::fill;

const README: &str = include_str!("../../../../../README.md");
const MAX_GZIPPED_BYTES: usize = 600 << 10;

#[test]
#[ignore = "needs the installed packages and workerd"]
fn the_npm_package_passes_its_tests() {
    let sandbox = fill("corpus");
    let public = StandIn::start();
    let private = StandIn::start();
    for registry in [&public, &private] {
        sandbox.logged_in(&format!("mirror --full --store corpus {}", registry.address())).ok();
    }
    private.make_private();

    let run_node = |flag: &str, scripts: &[&str]| {
        run(node(&sandbox)
            .arg(flag)
            .args(scripts.iter().map(|script| in_app(script)))
            .env("DPK_FOLDER", sandbox.path("corpus"))
            .env("DPK_REGISTRY", public.address())
            .env("DPK_PRIVATE", private.address())
            .envs([("DPK_USER", USER), ("DPK_PASSWORD", PASSWORD)]))
    };
    let tests = run_node("--test", &["queries.test.js", "stores.test.js"]);
    assert!(tests.code == Some(0) && !tests.stdout.contains("pass 0"), "{}", tests.stdout);
    run_node("--wasm-max-mem-pages=640", &["memory.js"]).ok();

    let worker = Workerd::start_script(&in_app("careless-worker.js"));
    let mut answers =
        (0..100).map(|_| send(worker.origin(), "POST", "/", &[], &public.address()).json());
    let after_two_replacements = answers.find(|answer| answer["instances"] == 3);
    assert!(after_two_replacements.unwrap()["bytes"].as_u64().unwrap() < 60 << 20);
}

#[test]
#[ignore = "needs the installed packages"]
fn the_main_entry_point_stays_small() {
    let sandbox = Sandbox::new();
    let sizes = run(node(&sandbox).arg(in_app("size.js")));
    let [size, _]: [usize; 2] = serde_json::from_str(&sizes.stdout).expect(&sizes.stderr);
    assert!(size < MAX_GZIPPED_BYTES, "it has {size} bytes");
}

/// Returns the blocks of JavaScript in `page`, with `store` in the place of the public corpus.
fn examples(page: &str, store: &str) -> Vec<String> {
    let mut examples = Vec::new();
    for rest in page.split("```js\n").skip(1) {
        let open = format!("Corpus.open({store:?}");
        let code = rest.split("```").next().unwrap();
        let code = code.replace("Corpus.open(Corpus.PUBLIC", &open);
        let code = code.replace("Corpus.open()", &format!("{open}, {{ now: '2026-11-01' }})"));
        assert_eq!(code.matches("Corpus.open(").count(), code.matches(&open).count(), "{code}");
        examples.push(code);
    }
    examples
}

#[test]
#[ignore = "needs the installed packages and workerd"]
fn the_javascript_of_the_readmes_runs_as_it_is_written() {
    let registry = StandIn::start();
    let sandbox = fill(&registry.address());
    let own_readme = fs::read_to_string(in_app("node_modules/dpk/README.md")).unwrap();

    let mut printed = Vec::new();
    for code in examples(&format!("{README}{own_readme}"), &registry.address()) {
        let script = in_app("example.mjs");
        fs::write(&script, &code).unwrap();
        printed.push(if code.contains("export default") {
            let worker = Workerd::start_script(&script);
            assert_eq!(get(worker.origin(), "/?domain=").status, 400);
            get(worker.origin(), "/?domain=example.com").text().to_owned()
        } else {
            run(node(&sandbox).arg(&script)).ok().stdout.clone()
        });
    }
    let expected = [
        "mail.example.com\n",
        "mail.example.com 2026-10-27\n",
        "\n[]\ninvalid-argument\n",
        "examp1e.com look-alike",
        r#""name":"mail.example.com""#,
    ];
    assert_eq!(printed.len(), expected.len());
    for (printed, expected) in printed.iter().zip(expected) {
        assert!(printed.contains(expected), "{expected:?} is not in:\n{printed}");
    }
}
