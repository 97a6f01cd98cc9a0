//! One list of queries, which the command, Python, Node and workerd must all answer alike.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use dpk_testkit::{Delivery, E2E, Response, Route, StandIn, Workerd};
use serde_json::{Value, json};

use super::{in_app, node, python};
use crate::fixture::{Sandbox, run};
use crate::serve::client::send;
use crate::serve::fill;

const NOW: &str = "2026-11-01T12:00:00Z";

/// A list of queries on some stores, and the CSV that the command prints for each.
struct Job {
    stores: Vec<String>,
    questions: Vec<Value>,
    /// A query that must fail has the command's message here.
    expected: Vec<String>,
}

impl Job {
    fn new(sandbox: &Sandbox, stores: &[&str]) -> Self {
        let mut questions: Vec<Value> =
            serde_json::from_str(include_str!("questions.json")).unwrap();
        // A union has no reverse DNS.
        questions.retain(|question| stores.len() == 1 || question["pairs"].is_null());
        let flags = String::from_iter(stores.iter().map(|store| format!(" --store {store}")));

        let mut expected = Vec::new();
        for question in &questions {
            let line = format!("{}{flags} --format csv", question["cli"].as_str().unwrap());
            let run = sandbox.dpk(&line);
            if question["error"].is_null() {
                assert!(run.ok().lines().len() > 1, "{line} finds nothing, so it compares nothing");
                expected.push(run.stdout);
            } else {
                expected.push(run.stderr);
            }
        }
        Self { stores: stores.iter().map(|&store| store.into()).collect(), questions, expected }
    }

    fn check_node(&self, sandbox: &Sandbox) {
        self.check_script("Node", sandbox, node(sandbox).arg(in_app("parity-node.js")));
    }

    fn check_python(&self, sandbox: &Sandbox) {
        self.check_script("Python", sandbox, python(sandbox).arg(format!("{E2E}/parity.py")));
    }

    fn check_script(&self, front_end: &str, sandbox: &Sandbox, script: &mut Command) {
        let job = json!({ "stores": self.stores, "now": NOW, "questions": self.questions });
        sandbox.write("job.json", job.to_string());
        self.check(front_end, &run(script.arg("job.json")).ok().json());
    }

    /// Asks all questions at once, each in a request of its own, and some in requests that end early.
    fn check_workerd(&self) {
        let worker = Workerd::start_script(&in_app("parity-worker.js"));
        let origin = worker.origin();
        let ask = |question: &Value, hang_up_after: Option<u64>| {
            let mut body = json!({ "stores": self.stores, "now": NOW, "question": question });
            if let Some(milliseconds) = hang_up_after {
                body["hangUpAfter"] = milliseconds.into();
            }
            send(origin, "POST", "/", &[], &body.to_string()).json()
        };
        for (number, question) in (0..).zip(&self.questions).step_by(4) {
            assert_eq!(ask(question, Some(number % 3)), Value::Null);
        }
        let answers = thread::scope(|scope| {
            let clients = self.questions.iter().map(|question| scope.spawn(|| ask(question, None)));
            Vec::from_iter(clients).into_iter().map(|client| client.join().unwrap()).collect()
        });
        self.check("workerd", &answers);
    }

    fn check(&self, front_end: &str, answers: &Value) {
        let answers = answers.as_array().unwrap();
        assert_eq!(answers.len(), self.questions.len());
        for ((question, expected), answer) in self.questions.iter().zip(&self.expected).zip(answers)
        {
            let context = format!("{front_end}, {}: {}", question["cli"], answer["message"]);
            assert_eq!(answer["error"], question["error"], "{context}");
            if let Some(message) = answer["message"].as_str() {
                assert!(expected.contains(message), "{context}\nThe command said: {expected}");
                continue;
            }
            let ways = answer["ways"].as_array().unwrap();
            assert!(!ways.is_empty(), "{context}");
            for rows in ways {
                let columns = expected.lines().next().unwrap();
                let lines = rows.as_array().unwrap().iter().map(|row| csv_line(row, columns));
                let printed = expected.lines().skip(1).map(|line| line.trim_start_matches('\''));
                assert_eq!(Vec::from_iter(lines), Vec::from_iter(printed), "{context}");
            }
        }
    }
}

fn csv_line(row: &Value, columns: &str) -> String {
    Vec::from_iter(columns.split(',').map(|column| cell(row, column))).join(",")
}

/// Spells a package's row as the command does in `column`.
fn cell(row: &Value, column: &str) -> String {
    let renamed = BTreeMap::from([
        ("apex_domain", "domain"),
        ("basis", "bases"),
        ("domain", "name"),
        ("first_seen_on", "first_seen"),
        ("ip", "address"),
        ("last_seen_on", "last_seen"),
        ("reg", "domain"),
        ("subdomain", "name"),
        ("tld", "suffix"),
    ]);
    let field = |name: &str| row.get(name).unwrap_or_else(|| panic!("{row} has no {name}"));
    let pairs = |name: &str, left: &str, right: &str| {
        let items = field(name).as_array().unwrap().iter();
        spell(
            &items.map(|item| format!("{}:{}", spell(&item[left]), spell(&item[right]))).collect(),
        )
    };
    match column {
        "evidence" => pairs(column, "source", "basis"),
        "matched" => pairs(column, "kind", "rule"),
        "names" => spell(&field(column)["count"]),
        "first_seen_precision" if spell(field("first_seen")).contains('T') => "second".into(),
        "first_seen_precision" => "day".into(),
        "flags" if field("shared") == true => {
            format!("{} shared", spell(field(column))).trim().into()
        }
        _ => spell(field(renamed.get(column).unwrap_or(&column))),
    }
}

fn spell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(spell)).join(" "),
        other => other.to_string(),
    }
}

/// Runs `work` while some of the registry's next requests fail, each in another way.
fn with_faults(registry: &StandIn, work: impl FnOnce()) {
    const LAST_FAULT: usize = 50;
    let requests = AtomicUsize::new(0);
    registry.take_log();
    registry.script(move |exchange| {
        thread::sleep(Duration::from_millis(2));
        let is_blob = exchange.request.route() == Route::SignedUrl;
        match requests.fetch_add(1, Ordering::SeqCst) {
            1 | 20 => Response::new(503),
            10 | 25 => exchange.usual().delivery(Delivery::Lost),
            15 => Response::error(429, "TOOMANYREQUESTS").header("retry-after", 0),
            30..LAST_FAULT
                if is_blob && exchange.request.range().is_some_and(|it| it.start == 0) =>
            {
                let response = exchange.usual();
                let half = response.body.len() / 2;
                response.delivery(Delivery::CutAfter(half))
            }
            LAST_FAULT => {
                exchange.expire_all();
                exchange.usual()
            }
            _ => exchange.usual(),
        }
    });
    work();
    assert!(registry.take_log().len() > LAST_FAULT, "some faults were never met");
}

#[test]
#[ignore = "needs the installed packages"]
fn python_and_node_answer_as_the_command_does_from_a_folder() {
    let sandbox = fill("corpus");
    sandbox.write("more.txt", "www.example.com\nextra.example.com\nexample-parcel.net\n");
    sandbox
        .dpk("ingest --store second --psl short.dat --source own --date 2026-10-30 more.txt")
        .ok();
    sandbox.dpk("compact --store second").ok();

    for stores in [&["corpus"][..], &["corpus", "second"]] {
        let job = Job::new(&sandbox, stores);
        job.check_node(&sandbox);
        job.check_python(&sandbox);
    }
}

#[test]
#[ignore = "needs the installed packages and workerd"]
fn python_node_and_workerd_answer_as_the_command_does_from_a_faulty_registry() {
    let registry = StandIn::start();
    let sandbox = fill(&registry.address());
    let job = Job::new(&sandbox, &[&registry.address()]);
    with_faults(&registry, || job.check_node(&sandbox));
    with_faults(&registry, || job.check_python(&sandbox));
    with_faults(&registry, || job.check_workerd());
}
