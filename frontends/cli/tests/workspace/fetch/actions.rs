//! `dpk actions`, against a stand-in for GitHub's API.

use dpk_testkit::{Response, Site};
use serde_json::{Value, json};

use super::publishers;
use crate::fixture::{Run, Sandbox, run};

fn github() -> Site {
    let github = Site::start();
    github
        .script(|request, usual| if request.method == "GET" { usual } else { Response::new(204) });
    github
}

fn actions(sandbox: &Sandbox, github: &Site, now: &str, line: &str) -> Run {
    let api = github.url("api");
    let variables = [
        ("GITHUB_API_URL", &*api),
        ("GITHUB_REPOSITORY", "o/r"),
        ("GITHUB_TOKEN", "synthetic-token"),
        ("DPK_NOW", now),
    ];
    run(sandbox.command(&format!("actions {line}")).envs(variables))
}

/// Returns each request that changes something, with the value of `field` in its body.
fn writes(github: &Site, field: &str) -> Vec<String> {
    let writes = github
        .take_log()
        .into_iter()
        .map(|(request, _)| request)
        .filter(|request| request.method != "GET");
    let show = |request: dpk_testkit::Request| {
        assert_eq!(request.header("authorization"), Some("Bearer synthetic-token"));
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        format!(
            "{} {} {}",
            request.method,
            request.path.trim_start_matches("/api/repos/o/r/"),
            body[field].as_str().unwrap_or("-")
        )
    };
    writes.map(show).collect()
}

#[test]
fn only_what_is_overdue_and_not_switched_off_is_dispatched() {
    let sandbox = Sandbox::new();
    let github = github();
    for (name, state, started) in [
        ("due", "disabled_inactivity", "10:59"),
        ("fresh", "active", "11:01"),
        ("off", "disabled_manually", "01:00"),
    ] {
        let path = format!("api/repos/o/r/actions/workflows/{name}.yml");
        github.put(&path, json!({"state": state}).to_string());
        github.put(
            &format!("{path}/runs"),
            json!({"workflow_runs": [{"created_at": format!("2026-11-01T{started}:00Z")}]})
                .to_string(),
        );
    }
    let outcome = actions(
        &sandbox,
        &github,
        "2026-11-01T12:00:00Z",
        "dispatch --older-than 1h absent.yml due.yml fresh.yml off.yml",
    );
    outcome.fails(1, "absent.yml/runs").never_says("synthetic-token");
    assert_eq!(
        writes(&github, "ref"),
        [
            "PUT actions/workflows/due.yml/enable -",
            "POST actions/workflows/due.yml/dispatches main"
        ]
    );
    actions(&sandbox, &github, "2026-11-01T12:09:59Z", "wait 10m").ok();
    sandbox.dpk("actions dispatch due.yml").fails(2, "GITHUB_API_URL is not set");
}

#[test]
fn the_watchdog_opens_an_issue_once_and_closes_it_when_it_is_over() {
    let (sandbox, worker, urls) = publishers();
    let github = github();
    sandbox.query(&format!("fetch {urls}")).ok();
    worker.take_log();
    let watchdog = |store: &str, now| {
        actions(
            &sandbox,
            &github,
            now,
            &format!("watchdog --store {store} --worker {}", worker.url("")),
        )
        .ok();
        writes(&github, "title")
    };
    github.put(
        "api/repos/o/r/issues",
        json!([{"number": 1, "title": "stale-root"}, {"number": 2, "title": "stale-whoisds"}])
            .to_string(),
    );
    assert_eq!(
        watchdog("corpus", "2026-11-02T07:00:00Z"),
        ["POST issues stale-thc-ct", "POST issues worker-down", "PATCH issues/2 -"]
    );
    worker.put("healthz", "{}");
    assert_eq!(watchdog("absent", "2026-11-01T13:00:00Z"), ["POST issues store-down"]);
    assert_eq!(
        watchdog("corpus", "2026-11-01T13:00:00Z"),
        ["PATCH issues/1 -", "PATCH issues/2 -"]
    );
    assert!(worker.take_log().iter().all(|(request, _)| request.header("authorization").is_none()));
}
