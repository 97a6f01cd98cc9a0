//! Stores whose manifests and roots ask a reader to hold too much.

use std::fs;

use dpk::Digest;
use serde_json::Value;

use super::caps::{USUAL, assert_ends, capped};
use crate::fixture::{Sandbox, paths_below, run};
use crate::frozen::{RELEASES, copy};

const VAST: u64 = 1 << 40;

/// Has `change` alter the JSON files of `corpus`, and mends all that names them, up to the tags.
fn rewrite(sandbox: &Sandbox, change: &dyn Fn(&str) -> String) {
    let mut replaced = Vec::new();
    for path in paths_below(&sandbox.path("corpus")) {
        let Ok(old) = fs::read_to_string(&path) else { continue };
        let new = change(&old);
        if new != old && path.parent().unwrap().ends_with("sha256") {
            let [from, to] =
                [&old, &new].map(|text| Digest::of(text.as_bytes()).sha256().to_string());
            fs::write(path.with_file_name(&to), &new).unwrap();
            fs::remove_file(path).unwrap();
            replaced.push((from, to, new.len()));
        } else if new != old {
            fs::write(path, new).unwrap();
        }
    }
    if !replaced.is_empty() {
        rewrite(sandbox, &|text| {
            replaced.iter().fold(text.into(), |text: String, (from, to, len)| {
                let has_it = |descriptor: &Value| descriptor["digest"] == format!("sha256:{to}");
                with_size(&text.replace(from, to), has_it, *len as u64)
            })
        });
    }
}

/// Returns `text`, with this size for the layers or manifests in it that are `chosen`.
fn with_size(text: &str, chosen: impl Fn(&Value) -> bool, size: u64) -> String {
    let Ok(mut json) = serde_json::from_str::<Value>(text) else { return text.into() };
    let mut is_changed = false;
    for list in ["layers", "manifests"] {
        for descriptor in json.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            if chosen(descriptor) && descriptor["size"] != size {
                descriptor["size"] = size.into();
                is_changed = true;
            }
        }
    }
    if is_changed { json.to_string() } else { text.into() }
}

#[test]
fn a_layer_is_refused_by_its_stated_size() {
    let ingest = "ingest --source scan --date 2027-02-10 lists/late.txt";
    let reread = "fetch --source oi-nrd --from 2027-02-10 --from-raw --url 127.0.0.1:1";
    for (title, lines, limit) in [
        ("summary.json", &["new --since 2026-01-01 --count"][..], 64 << 20),
        ("inputs.json", &[ingest, "compact"], 16 << 20),
        ("facts.json", &["retract --source scan --date 2027-02-09"], 64 << 20),
        ("filter.dlbf", &[ingest, "compact"], 2_u64 << 30),
        ("dumps.json", &["dump"], 64 << 20),
        ("coverage.json", &["status"], 8 << 20),
        ("state.json", &["release --source thc-ct --date 2027-02-09"], 1 << 20),
        ("members.json", &[reread], 64 << 20),
        ("raw.000", &[reread], 1 << 30),
    ] {
        let sandbox = Sandbox::new();
        copy(format!("{RELEASES}/0.1.0/files").as_ref(), &sandbox.path(""));
        let has_title =
            |layer: &Value| layer["annotations"]["org.opencontainers.image.title"] == title;
        rewrite(&sandbox, &|text| with_size(text, has_title, VAST));

        let outcomes = lines.iter().map(|line| {
            let mut command = capped(&sandbox, USUAL, &format!("{line} --store corpus"));
            run(command.env("DPK_NOW", "2027-02-10T14:00:00Z"))
        });
        let outcome = Vec::from_iter(outcomes).pop().unwrap();
        assert_ends(&outcome, 1, &format!("{title} has {VAST} bytes"));
        assert_ends(&outcome, 1, &format!(" {limit}"));
    }
}

#[test]
fn an_hour_without_a_time_copy_is_sorted_only_up_to_the_limit() {
    let sandbox = Sandbox::new();
    let labels = [&*"0".repeat(63); 3].join(".");
    let names = (0..520_000).map(|n| format!("{n}.{labels}.example.com\n"));
    sandbox.write("names", String::from_iter(names));
    sandbox.ingest("--date 2026-10-26 names").ok();
    sandbox.query("compact --no-dumps").ok();
    // Only an hour may lack the copy, and `compact` never leaves it out.
    rewrite(&sandbox, &|text| {
        let mut root = serde_json::from_str::<Value>(text).unwrap_or_default();
        let entry = root.pointer_mut("/datasets/new-name/0").and_then(Value::as_object_mut);
        let Some(entry) = entry.filter(|entry| entry.contains_key("time")) else {
            return text.into();
        };
        entry.remove("time");
        entry["tag"] = "new-name-h-2026102600".into();
        entry["tier"] = "h".into();
        entry["span"]["end"] = "2026-10-26T01:00:00Z".into();
        root.to_string()
    });
    let line = "new --kind name --since 2026-10-26 --store corpus --reset-trust";
    assert_ends(&run(&mut capped(&sandbox, 2 * USUAL, line)), 1, "the limit of 134217728");
}
