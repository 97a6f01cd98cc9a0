//! What scripts rely on: usage errors, the environment, pipes and `--quiet`.

use crate::fixture::{INGEST, Sandbox, closed_pipe, hosts, run};

#[test]
fn bad_usage_exits_2() {
    let sandbox = Sandbox::new();
    for (line, cause) in [
        ("subdomain", "subdomains"),
        ("status --timeout soon", "such as 30s"),
        ("status --timeout=-2d", "such as 30s"),
        ("status --timeout 0", "more than 0"),
        ("status --root sha256:abc", "whole digest"),
        ("status --store oci://127.0.0.1:1", "no namespace"),
        ("ingest --store corpus", "<FILE>"),
        ("ingest --store corpus --input xml -", "adblock"),
        ("ingest --store corpus --source My_List -", "not a source id"),
        ("ingest --store corpus --memory 512 -", "the least is"),
        ("ingest --store corpus --memory lots -", "512MiB"),
        ("ingest --store corpus --threads 0 -", "--threads"),
        ("names --store corpus --under a..b", "--under"),
        ("status --store corpus --format xml", "ndjson"),
    ] {
        sandbox.dpk(line).fails(2, cause);
    }
    for writer in ["ingest short.dat", "rollback 1"] {
        run(sandbox.command(writer).env_remove("DPK_STORE")).fails(2, "--store");
    }
    run(sandbox.command("status --store corpus").env("DPK_NOW", "soon")).fails(2, "DPK_NOW");
}

#[test]
fn a_query_of_a_missing_store_fails_and_makes_none() {
    let sandbox = Sandbox::new();
    for line in [
        "subdomains a.com",
        "names --under com",
        "name a.com",
        "domain a.com",
        "status",
        "verify",
        "log",
        "rollback 1",
        "mirror copy",
    ] {
        sandbox.query(line).fails(1, "corpus: no corpus here");
    }
    assert!(!sandbox.path("corpus").exists());
}

#[test]
fn the_store_may_come_from_the_environment_and_the_flag_wins() {
    let sandbox = Sandbox::with_corpus();
    for (line, store) in
        [("names --under org", "corpus"), ("names --under org --store corpus", "x")]
    {
        assert_eq!(
            run(sandbox.command(line).env("DPK_STORE", store)).ok().lines(),
            ["me.pages.org"]
        );
    }
}

#[test]
fn help_version_and_completions_go_to_stdout() {
    let sandbox = Sandbox::new();
    let version = format!("dpk {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(sandbox.dpk("--version").ok().stdout, version);
    assert!(sandbox.dpk("--help").ok().stdout.contains("Exit status"));
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(sandbox.dpk(&format!("completions {shell}")).ok().stdout.contains("keep-raw"));
    }
}

#[test]
fn a_closed_stdout_is_a_quiet_success() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", hosts(5_000) + "example.com\n");
    sandbox.ingest("a.txt").ok();
    for line in ["subdomains example.com", "name example.com", "status"] {
        for format in ["txt", "json", "ndjson", "csv"] {
            let mut command = sandbox.command(&format!("{line} --store corpus --format {format}"));
            assert_eq!(run(command.stdout(closed_pipe())).ok().stderr, "", "{line} {format}");
        }
    }
    assert_eq!(run(sandbox.command("completions bash").stdout(closed_pipe())).ok().stderr, "");
}

#[test]
fn a_closed_stderr_does_not_stop_an_ingest() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a.example.com\n");
    run(sandbox.command(&format!("{INGEST} a.txt")).stderr(closed_pipe())).ok();
    assert_eq!(sandbox.query("names --under com").ok().lines(), ["a.example.com"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_stdout_is_a_failure() {
    let sandbox = Sandbox::with_corpus();
    for line in ["subdomains example.com", "name example.com", "status", "verify"] {
        for format in ["txt", "json", "ndjson", "csv"] {
            let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
            let mut command = sandbox.command(&format!("{line} --store corpus --format {format}"));
            run(command.stdout(full)).fails(1, "stdout: No space left");
        }
    }
}

#[test]
fn quiet_hides_progress_and_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", hosts(2));
    assert_eq!(sandbox.ingest("-q --source scan --date 2026-01-01 a.txt").ok().stderr, "");
    for (line, code) in [("names --under com --limit 1", 0), ("name a.com", 3), ("verify", 0)] {
        let loud = sandbox.query(line);
        let quiet = sandbox.query(&format!("--quiet {line}"));
        assert_ne!(loud.exits(code).stderr, "");
        assert_eq!(quiet.exits(code).stderr, "");
        assert_eq!(quiet.stdout, loud.stdout);
    }
    sandbox.ingest("--quiet missing.txt").fails(1, "missing.txt");
}

#[test]
fn quiet_hides_no_loss() {
    let sandbox = Sandbox::with_corpus();
    sandbox.write("a.txt", hosts(2) + "not a name\n");
    sandbox.ingest("-q --source thc-ct --date 2026-10-01 a.txt").ok().says("1 line refused");
    sandbox.query("-q names").ok().says("thc-ct is down");
    sandbox.query("-q name example.com").ok().says("thc-ct is down");
    sandbox.query("-q names --exclude-file a.txt").ok().says("a.txt: 1 line refused");
    sandbox.query("-q rollback 1").ok().says("scan lost data");
}
