//! Generates `vectors/roots`, and holds the validator and the next-root builder to it.

mod roots {
    pub(crate) mod documents;
    pub(crate) mod steps;
    pub(crate) mod synthetic;
}

use std::collections::BTreeSet;

use dpk::root::{Mode, Root, Snapshot};
use dpk::{ErrorKind, RootFault};
use roots::synthetic::{base, edit, line, snapshot, to_value};
use roots::{documents, steps, synthetic};
use serde_json::{Value, json};

fn fault_of<T>(result: dpk::Result<T>) -> Option<RootFault> {
    result.err().map(|error| match error.kind() {
        ErrorKind::Root(fault) => fault,
        _ => panic!("not a root fault: {error:?}"),
    })
}

fn code(fault: Option<RootFault>) -> &'static str {
    fault.map_or("ok", RootFault::as_str)
}

/// Returns edits of the `sources.json` that goes with the base root.
fn source_layers() -> impl Iterator<Item = (&'static str, Vec<u8>, Option<RootFault>)> {
    let sources = Some(RootFault::Sources);
    let schema = Some(RootFault::Schema);
    let rows = to_value(&snapshot(base()).layers()[1])["sources"].take();
    let and = |row: Value| Some(json!([rows[0], rows[1], row]));
    let cases = [
        ("plain", "/sources", Some(rows.clone()), None),
        ("odd-row", "/sources", and(json!({"id": "Odd One", "bit": "?", "later": 1})), None),
        ("wrong-format", "/format", Some(json!("domains.sources.v1")), sources),
        ("row-without-id", "/sources", and(json!({"bit": 30})), sources),
        ("id-twice", "/sources", and(rows[0].clone()), sources),
        ("row-missing", "/sources", Some(json!([rows[0]])), sources),
        ("through-absent", "/sources/0/through", None, sources),
        ("through-differs", "/sources/0/through", Some(json!("2026-03-07T00:00:00Z")), sources),
        ("fetched-malformed", "/sources/0/fetched", Some(json!("2026-03-06")), schema),
    ];
    cases.into_iter().map(|(name, pointer, value, fault)| {
        let mut layer = to_value(&snapshot(base()).layers()[1]);
        edit(&mut layer, pointer, value);
        (name, line(layer), fault)
    })
}

#[test]
fn each_document_gets_its_verdict_for_the_reason_meant() {
    for case in documents::cases() {
        for (mode, expected) in [(Mode::Reader, case.reader), (Mode::Writer, case.writer)] {
            let result = Root::parse(&case.bytes, mode).map(drop);
            assert_eq!(fault_of(result.clone()), expected, "{} {mode:?}: {result:?}", case.name);
            if let Err(error) = result {
                assert!(error.to_string().contains(case.says), "{}: {error}", case.name);
            }
        }
    }
}

#[test]
fn canonical_roots_read_back_as_they_were_built() {
    for (name, root) in documents::canonical() {
        assert_eq!(Root::parse(&root.to_bytes(), Mode::Writer), Ok(root), "{name}");
    }
}

#[test]
fn each_source_layer_gets_its_verdict() {
    let root = base().to_bytes();
    for (name, layer, expected) in source_layers() {
        for mode in [Mode::Reader, Mode::Writer] {
            assert_eq!(
                fault_of(Snapshot::parse([&root[..], &layer, b"{}"], mode)),
                expected,
                "{name}"
            );
        }
    }
}

#[test]
fn each_step_has_its_outcome() {
    for steps::Case { name, step, outcome } in steps::cases() {
        let result = steps::run(&step).map(|next| next.is_some());
        assert_eq!(
            result.clone().map_err(|error| error.kind()),
            outcome.map_err(Into::into),
            "{name}: {result:?}"
        );
    }
}

#[test]
fn every_fault_has_a_case() {
    let of_documents = documents::cases().into_iter().filter_map(|case| case.writer);
    let of_steps = steps::cases().into_iter().filter_map(|case| case.outcome.err());
    let covered: BTreeSet<_> = of_documents.chain(of_steps).collect();
    assert_eq!(Vec::from_iter(covered), RootFault::ALL);
}

#[test]
fn the_files_are_current() {
    let mut files = Vec::new();
    let mut index = Vec::new();
    let mut list = |file: String, bytes: Vec<u8>, mut verdicts: Value| {
        verdicts["file"] = json!(file);
        index.extend(line(verdicts));
        files.push((file, bytes));
    };
    for case in documents::cases() {
        let verdicts = json!({"reader": code(case.reader), "writer": code(case.writer)});
        list(format!("{}.json", case.name), case.bytes, verdicts);
    }
    for (name, layer, fault) in source_layers() {
        let verdicts =
            json!({"root": "valid/base.json", "reader": code(fault), "writer": code(fault)});
        list(format!("sources/{name}.json"), layer, verdicts);
    }
    for steps::Case { name, mut step, outcome } in steps::cases() {
        if let Ok(next) = steps::run(&step) {
            step["next"] = next.map_or(Value::Null, |next| to_value(&next.layers()[0]));
        }
        list(format!("steps/{name}.json"), line(step), json!({"writer": code(outcome.err())}));
    }
    files.push(("index.ndjson".into(), index));
    dpk_vectors::hold_current("roots", files);
}
