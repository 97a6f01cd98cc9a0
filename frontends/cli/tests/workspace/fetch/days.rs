//! Runs the workflows' own commands for three days in which much goes wrong, and compares the
//! answers with those of three calm days.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, thread};

use dpk_sources::publishers::Publisher;
use dpk_testkit::kafka::{self, Codec, MockCluster, StandInBroker};
use dpk_testkit::{DockerRegistry, Response, Site, unix};
use serde_json::json;

use super::killer::Killer;
use super::workflows::{command, lanes};
use crate::fixture::{DPK, Run, Sandbox, gzip, run};

const TOPIC: &str = "newly_registered_domain";
const ON_THE_WEB: [&str; 7] = ["thc-ct", "isc-new", "whoisds", "dotgov", "ct-le", "ct-logs", "psl"];

/// What a run of the workflows printed, and whether it passed.
struct Outcome {
    stderr: String,
    passed: bool,
}

/// One installation of the workflows, with its store and its publishers.
struct Operator<'a> {
    sandbox: Sandbox,
    store: String,
    site: Site,
    broker: String,
    killer: Option<&'a Killer>,
    now: String,
}

/// Returns domains that overlap with those of other sources and days.
fn domains(day: i64, step: i64) -> Vec<String> {
    (0..40)
        .map(|n| format!("d{:x}.com", (day * 25 + n * step).wrapping_mul(0x9e37_79b9_7f4a)))
        .collect()
}

/// Returns the events of a stream, one every half hour, from `since` to before `until`.
fn events(since: i64, until: i64) -> impl Iterator<Item = (i64, String)> {
    let start = unix("2026-10-26T00:05:00Z");
    let all = (0..200)
        .map(move |n| (start + n * 1800, domains(26 + n / 48, 1).swap_remove(n as usize % 40)));
    all.filter(move |(time, _)| (since..until).contains(time))
}

/// Starts a workflow afresh after each kill, until it ends by itself.
fn until_done<T>(workflow: impl FnMut() -> Option<T>) -> T {
    std::iter::repeat_with(workflow).flatten().next().unwrap()
}

impl Operator<'_> {
    /// Publishes what is out at `hour` on `day` of October.
    fn publish(&mut self, day: i64, hour: i64) {
        self.now = format!("2026-10-{day}T{hour:02}:20:00Z");
        let site = &self.site;
        let yesterday = format!("2026-10-{}", day - 1);
        let hosts = String::from_iter(
            domains(day - 1, 1).iter().map(|domain| format!("{domain}\n*.w{day}.{domain}\n")),
        );
        site.put(&format!("{yesterday}.txt.gz"), gzip(hosts));
        site.put_isc(&yesterday, &domains(day - 1, 2), 0);
        for day in [day - 1, day] {
            site.put_whoisds(
                &format!("2026-10-{day}"),
                domains(day - 1, 3).join("\r\n").as_bytes(),
            );
        }
        site.put(
            "current-full.csv",
            String::from_iter((20..=day).map(|n| format!("city{n}.gov\r\n")))
                .replace("city20.gov", "Domain name"),
        );
        site.put("public_suffix_list.dat", self.sandbox.read("short.dat"));
        site.put_log_list(&[("log", "usable")]);
        site.put_log(
            "log",
            &Vec::from_iter(
                events(0, unix(&self.now)).map(|(time, name)| (time + 60, format!("ct.{name}"))),
            ),
        );
    }

    /// Runs a step of a workflow.
    fn step(&self, workflow: &str, id: &str, variables: &[(&str, &str)]) -> Run {
        let urls = ON_THE_WEB.map(|id| format!("{id}={}", self.site.url(""))).join(",")
            + ",oi-nrd="
            + &self.broker;
        // No other source may be asked, for it would be at its real address.
        let others = Publisher::ALL
            .iter()
            .map(|publisher| publisher.as_str())
            .filter(|id| !urls.contains(&format!("{id}=")) && *id != "coverage");
        let path = format!(
            "{}:{}",
            Path::new(DPK).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut bash = self.sandbox.program("bash");
        bash.args(["-e", "-c", &command(workflow, id)])
            .env("PATH", path)
            .env("GITHUB_OUTPUT", "output");
        bash.env("DPK_STORE", &self.store)
            .env("DPK_NOW", &self.now)
            .env("DPK_SKIP", Vec::from_iter(others).join(","))
            .env("DPK_URLS", urls);
        bash.envs(variables.iter().copied());
        match self.killer {
            Some(killer) => killer.run(&mut bash),
            None => run(&mut bash),
        }
    }

    /// Runs the jobs of a fetch. Returns `None` if one was killed.
    fn fetch(&self, lanes: &[String], from: &str) -> Option<Outcome> {
        fs::remove_dir_all(self.sandbox.path("proposals")).ok();
        fs::create_dir(self.sandbox.path("proposals")).unwrap();
        let mut is_whole = true;
        for (lane, sources) in lanes.iter().enumerate() {
            let variables =
                [("SOURCES", sources.as_str()), ("LANE", &lane.to_string()), ("FROM", from)];
            is_whole &= self.step("fetch.yml", "propose", &variables).code.is_some();
            let name = format!("lane-{lane}.json");
            fs::rename(self.sandbox.path(&name), self.sandbox.path("proposals").join(name)).ok();
        }
        let advance = self.step("fetch.yml", "advance", &[]);
        let passed = advance.code? == 0;
        is_whole.then_some(Outcome { stderr: advance.stderr, passed })
    }

    /// Runs one round of every workflow.
    fn tick(&self) -> Outcome {
        let mut outcome = Outcome { stderr: String::new(), passed: true };
        for workflow in ["reference.yml", "live.yml", "thc-daily.yml"] {
            let fetched = until_done(|| self.fetch(&lanes(workflow), ""));
            outcome.stderr += &fetched.stderr;
            outcome.passed &= fetched.passed;
        }
        let compact = || {
            self.step("compact.yml", "split", &[]).ok();
            Some(self.step("compact.yml", "assemble", &[])).filter(|run| run.code.is_some())
        };
        until_done(compact).ok();
        outcome
    }

    fn answers(&self) -> Vec<String> {
        let window = "--since 2026-10-25 --until 2026-10-29 --suspect include";
        let all = Vec::from_iter((25..30).flat_map(|day| domains(day, 1))).join(" ");
        let queries = [
            format!("new {window}"),
            format!("new {window} --kind fqdn"),
            "names --under com".into(),
            format!("domain {all}"),
        ];
        let ask = |query: &str| {
            self.sandbox.dpk(&format!("{query} --store {} --format ndjson", self.store))
        };
        let gaps = ask("status").json()["sources"]
            .as_array()
            .unwrap()
            .iter()
            .map(|source| format!("{} {} {}", source["id"], source["through"], source["gaps"]))
            .collect::<Vec<_>>();
        self.sandbox.dpk(&format!("verify --store {}", self.store)).ok();
        queries
            .iter()
            .flat_map(|query| ask(query).ndjson())
            .map(|row| row.to_string())
            .chain(gaps)
            .collect()
    }
}

#[test]
#[ignore = "needs docker-registry and kcat"]
fn docker_registry_and_kcat_give_the_same_answers_after_three_bad_days() {
    let registry = DockerRegistry::open();
    let cluster = MockCluster::start();
    let killer = &Killer::before(registry.host());
    let stores = [("corpus".into(), None), (killer.store(), Some(killer))];
    let [mut calm, mut troubled] = stores.map(|(store, killer)| Operator {
        sandbox: Sandbox::new(),
        store,
        site: Site::start(),
        broker: cluster.first_partitions(),
        killer,
        now: String::new(),
    });
    cluster.create(TOPIC);
    let broken = StandInBroker::start();
    broken.script(|_, _| Vec::new());
    let mut sent_until = 0;
    let mut kills = BTreeSet::new();

    for (day, hour) in
        [(26, 2), (26, 3), (27, 15), (27, 17), (27, 19), (28, 15), (28, 17), (29, 2), (29, 3)]
    {
        calm.publish(day, hour);
        troubled.publish(day, hour);
        let due = events(sent_until, unix(&calm.now));
        sent_until = unix(&calm.now);
        for (time, domain) in due {
            let message = json!({"domain": domain + ".", "timestamp": time, "submission_timestamp": time - time % 7 * 200_000});
            cluster.produce(TOPIC, &kafka::batch(&[(time, message.to_string())], Codec::None));
        }

        match (day, hour) {
            (26, _) => killer.arm(),
            // Every publisher has an outage.
            (27, 15 | 17) => {
                troubled.site.script(|_, _| Response::new(503));
                troubled.broker = broken.address();
            }
            // These files are short, and will be published again.
            (28, 15) => {
                troubled.site.put("2026-10-27.txt.gz", gzip(&domains(27, 1)[0]));
                troubled.site.put_isc("2026-10-27", &domains(27, 2)[..30], 0);
            }
            (28, 17) => {
                killer.arm();
                assert!(until_done(|| troubled.fetch(&["thc-ct".into()], "2026-10-27")).passed);
                kills.extend(killer.disarm());
            }
            _ => {}
        }
        let Outcome { stderr, passed } = thread::scope(|scope| {
            scope.spawn(|| {
                let Outcome { stderr, passed } = calm.tick();
                assert!(passed, "{stderr}");
                assert!(!stderr.contains("warning"), "{stderr}");
            });
            troubled.tick()
        });
        assert_eq!(passed, !matches!((day, hour), (27, 15 | 17)), "{stderr}");
        assert_eq!(
            stderr.contains("2026-10-27 is quarantined"),
            (day, hour) == (28, 15),
            "{stderr}"
        );
        kills.extend(killer.disarm());
        troubled.site.behave();
        troubled.broker = cluster.first_partitions();
    }

    let steps = "obs:blob obs:raw-oi-nrd obs:oi-nrd obs:thc-ct state:blob state:state- state:latest root:blob root:r- \
                 root:latest names:domains-d- feed:feed-h- feed:feed-d- state:ledger-filter- ref:psl- dumps:coverage-";
    assert!(steps.split_whitespace().all(|step| kills.contains(step)), "{kills:?}");
    let expected = calm.answers();
    let answers = troubled.answers();
    assert!(expected.len() > 800, "{}", expected.len());
    assert!(expected.iter().any(|row| row.contains("cert-age")), "{}", expected.len());
    for (expected, answer) in expected.iter().zip(&answers) {
        assert_eq!(expected, answer);
    }
    assert_eq!(expected.len(), answers.len());
}
