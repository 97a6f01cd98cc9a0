//! `dpk pack` and `dpk root`, on the project's own vectors.

use std::fs;
use std::path::{Path, PathBuf};

use crate::fixture::{Run, Sandbox, run};

fn vector(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../vectors").join(name)
}

fn on_vector(line: &str, name: &str) -> Run {
    run(Sandbox::new().command(line).arg(vector(name)))
}

/// Returns a sandbox with a copy of a pack of names in the folder `pack`.
fn with_pack() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in ["idx", "part.000"] {
        let bytes = fs::read(vector("packs/valid/names-gzip").join(file)).unwrap();
        sandbox.write(&format!("pack/{file}"), bytes);
    }
    sandbox
}

#[test]
fn cat_prints_the_records_of_every_valid_pack() {
    let folders = Vec::from_iter(fs::read_dir(vector("packs/valid")).unwrap());
    assert!(!folders.is_empty());
    for folder in folders.into_iter().map(|entry| entry.unwrap().path()) {
        let records = fs::read_to_string(folder.join("records.ndjson")).unwrap();
        let cat = run(Sandbox::new().command("pack cat").arg(&folder));
        assert_eq!(cat.ok().stdout, records, "{folder:?}");
    }
}

#[test]
fn verify_reports_each_check_and_runs_more_with_a_suffix_list() {
    let sandbox = with_pack();
    let report = sandbox.dpk("pack verify pack");
    for line in ["pass  crc", "skip  name", "verdict: ok"] {
        assert!(report.ok().lines().contains(&line), "{report:?}");
    }
    assert!(sandbox.dpk("pack verify pack --psl short.dat").ok().lines().contains(&"pass  name"));
    let verify = |format| sandbox.dpk(&format!("pack verify pack --format {format}"));
    let data = verify("json").ok().json()["data"].take();
    assert_eq!(data["verdict"], "ok");
    assert_eq!(verify("ndjson").ok().ndjson(), [data]);
    let table = verify("csv");
    assert_eq!(table.ok().lines()[0], "check,outcome,failures");
    assert!(table.lines().contains(&"crc,pass,"), "{table:?}");
}

#[test]
fn verify_holds_a_pack_to_its_manifest() {
    let sandbox = Sandbox::with_corpus();
    let blob = |digest: &str| format!("corpus/obs/blobs/{}", digest.trim().replace(':', "/"));
    let packs = sandbox.query("verify --format ndjson").ok().ndjson();
    let manifest_of = |records: u64| {
        let pack =
            packs.iter().find(|pack| pack["dataset"] == "names" && pack["records"] == records);
        blob(&sandbox.read(&format!("corpus/obs/tags/{}", pack.unwrap()["tag"].as_str().unwrap())))
    };
    let own = manifest_of(6);
    let other = manifest_of(2);
    let manifest: serde_json::Value = serde_json::from_str(&sandbox.read(&own)).unwrap();
    for layer in manifest["layers"].as_array().unwrap() {
        let title = layer["annotations"]["org.opencontainers.image.title"].as_str().unwrap();
        let bytes = fs::read(sandbox.path(&blob(layer["digest"].as_str().unwrap()))).unwrap();
        sandbox.write(&format!("pack/{title}"), bytes);
    }

    let verify = |manifest: &str| sandbox.dpk(&format!("pack verify pack --manifest {manifest}"));
    assert!(verify(&own).ok().lines().contains(&"pass  sha256"));
    assert!(!verify(&other).exits(1).lines().contains(&"pass  sha256"));
    verify("short.dat").fails(1, "short.dat");
}

#[test]
fn a_cut_or_missing_pack_is_a_failure() {
    let sandbox = with_pack();
    let part = fs::read(sandbox.path("pack/part.000")).unwrap();
    sandbox.write("pack/part.000", &part[..part.len() - 1]);
    sandbox.dpk("pack cat pack").exits(1).says("error: ");
    let report = sandbox.dpk("pack verify pack --format json").exits(1).json();
    assert_eq!(report["data"]["verdict"], "fail");
    sandbox.dpk("pack cat missing").fails(1, "missing is not a folder with a file named idx");
}

#[test]
fn a_valid_root_passes_from_a_file_or_stdin() {
    let check = on_vector("root check --writer", "roots/valid/base.json");
    assert!(check.ok().stdout.starts_with("ok: root "), "{check:?}");
    assert_eq!(check.stderr, "");
    let root = fs::read(vector("roots/valid/base.json")).unwrap();
    assert_eq!(Sandbox::new().with_stdin("root check -", root).ok().stdout, check.stdout);
}

#[test]
fn an_unknown_field_is_a_warning_to_a_reader_and_an_error_to_a_writer() {
    let root = "roots/reader-only/unknown-field.json";
    on_vector("root check", root).ok().says("warning: a writer would refuse");
    on_vector("root check --writer", root).fails(1, "is unknown");
}

#[test]
fn an_invalid_root_names_its_file_and_its_rule() {
    on_vector("root check", "roots/invalid/format-missing.json").fails(1, "missing.json: format: ");
    Sandbox::new().with_stdin("root check -", "{").fails(1, "stdin: schema: not JSON");
}
