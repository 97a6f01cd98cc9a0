//! What each release stored, and what it answered then. Every later release must answer the same, and go on
//! writing. `vectors/releases/README.md` has the rules.

mod publishers;
mod script;

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use self::publishers::Publishers;
use crate::fixture::{Sandbox, paths_below, run};

pub(crate) const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../vectors/releases");
const STEPS: &str = "steps.ndjson";

/// Runs a step of [`script`], and returns it with its outcome.
fn run_step(sandbox: &Sandbox, publishers: &Publishers, now: &str, line: &str) -> Value {
    publishers.publish_until(now);
    let outcome = run(sandbox
        .command(&publishers.fill_in(line))
        .envs([("DPK_NOW", now), ("DPK_STORE", "corpus")]));
    assert!(matches!(outcome.code, Some(0 | 3)), "dpk {line}: {}", outcome.stderr);
    let output = match line.split_once("--format ") {
        Some((_, "txt")) => json!(outcome.lines()),
        Some((_, "json")) => outcome.json(),
        Some(_) => json!(outcome.ndjson()),
        None => Value::Null,
    };
    json!({"now": now, "command": line, "status": outcome.code, "output": output})
}

/// Returns whether `found` equals `frozen`, apart from fields that were added since.
fn holds(found: &Value, frozen: &Value) -> bool {
    match (found, frozen) {
        (Value::Object(found), Value::Object(frozen)) => {
            // How an answer was found is no part of it.
            let mut fields = frozen
                .iter()
                .filter(|(key, _)| !["next_cursor", "tiers_read"].contains(&key.as_str()));
            fields.all(|(key, frozen)| found.get(key).is_some_and(|found| holds(found, frozen)))
        }
        (Value::Array(found), Value::Array(frozen)) => {
            found.len() == frozen.len() && found.iter().zip(frozen).all(|(a, b)| holds(a, b))
        }
        _ => found == frozen,
    }
}

pub(crate) fn copy(from: &Path, to: &Path) {
    for file in paths_below(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, fs::read(file).unwrap()).unwrap();
    }
}

fn freeze(release: &Path) {
    let sandbox = Sandbox::new();
    let publishers = Publishers::start();
    fs::remove_file(sandbox.path("short.dat")).unwrap();
    for (name, text) in script::FILES {
        sandbox.write(name, text);
    }
    let key = dpk_directory::SecretKey::from_seed([7; 32]);
    key.write_new(&sandbox.path("synthetic.key")).unwrap();
    for (now, line) in script::steps(script::STORE) {
        run_step(&sandbox, &publishers, now, line);
    }
    fs::remove_file(sandbox.path("synthetic.key")).unwrap();
    fs::remove_dir_all(sandbox.path("outside")).unwrap();
    // This names the store by its path, which no later run has.
    fs::remove_dir_all(sandbox.path("state")).unwrap();
    copy(&sandbox.path(""), &release.join("files"));
    publishers.serve_export(&sandbox);

    let mut steps = String::new();
    let mut cursor = String::new();
    for (now, line) in script::steps(script::ASK) {
        let line = line.replace("$CURSOR", &cursor).replace("$KEY", &key.public().to_string());
        let step = run_step(&sandbox, &publishers, now, &line);
        cursor = step["output"]["meta"]["next_cursor"].as_str().unwrap_or_default().into();
        steps += &format!("{step}\n");
    }
    fs::write(release.join(STEPS), steps).unwrap();
}

#[test]
fn what_a_release_stored_gives_its_answers_and_can_be_added_to() {
    let to_freeze = env::var_os("DPK_FREEZE").map(|name| Path::new(RELEASES).join(name));
    if let Some(release) = to_freeze.filter(|release| !release.join(STEPS).exists()) {
        freeze(&release);
    }
    let releases = fs::read_dir(RELEASES).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<PathBuf> = releases.filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());

    for release in releases {
        let sandbox = Sandbox::new();
        let publishers = Publishers::start();
        copy(&release.join("files"), &sandbox.path(""));
        publishers.serve_export(&sandbox);
        for step in fs::read_to_string(release.join(STEPS)).unwrap().lines() {
            let frozen: Value = serde_json::from_str(step).unwrap();
            let [now, line] = ["now", "command"].map(|key| frozen[key].as_str().unwrap());
            let found = run_step(&sandbox, &publishers, now, line);
            assert!(holds(&found, &frozen), "{}:\n{frozen}\nis now\n{found}", release.display());
        }
    }
}

#[test]
fn only_a_new_field_is_no_change() {
    let frozen = json!([{"a": [1]}]);
    assert!(holds(&json!([{"a": [1], "b": 2}]), &frozen));
    for found in [json!([{"a": [2]}]), json!([{"a": [1, 1]}]), json!([{"b": [1]}]), json!([])] {
        assert!(!holds(&found, &frozen), "{found}");
    }
}
