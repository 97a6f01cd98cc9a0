//! The rules that the text of the GitHub workflows must keep.

use std::fs;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.github/workflows");

fn read(workflow: &str) -> String {
    fs::read_to_string(format!("{FOLDER}/{workflow}")).expect(workflow)
}

fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        line.trim_start_matches([' ', '-']).strip_prefix(key)?.strip_prefix(": ")
    })
}

/// Returns the command of the step with this id.
pub(super) fn command(workflow: &str, id: &str) -> String {
    let text = read(workflow);
    let (_, step) = text.split_once(&format!("id: {id}\n")).expect(id);
    values(step, "run").next().unwrap().into()
}

/// Returns the sources of each lane, which is one of the parallel jobs of a fetch.
pub(super) fn lanes(workflow: &str) -> Vec<String> {
    serde_json::from_str(values(&read(workflow), "lanes").next().unwrap().trim_matches('\''))
        .unwrap()
}

#[test]
fn every_job_is_off_in_a_fork_and_writes_only_from_main() {
    let mut jobs = 0;
    for file in
        fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap())
    {
        if file == "release.yml" {
            continue;
        }
        let text = read(&file);
        assert!(text.contains("\npermissions: {}\n"), "{file}");
        assert!(!text.contains("contents: write"), "{file}");
        // Nothing is put into a command but through the environment.
        assert!(
            values(&text, "run").all(|command| (command.contains("dpk ") || file == "ci.yml")
                && !command.contains("${{")),
            "{file}"
        );
        for job in text.split_once("\njobs:\n").unwrap().1.split("\n\n") {
            let condition = values(job, "if").next().unwrap_or_default();
            assert!(condition.contains("vars.DPK_STORE != ''"), "{file}: {job}");
            assert!(
                !job.contains(": write")
                    || condition.contains("&& github.ref == 'refs/heads/main'"),
                "{file}: {job}"
            );
            let moves_the_root = ["--advance", "--assemble", "$ACTION", "dpk pull"]
                .iter()
                .any(|word| job.contains(word));
            assert_eq!(job.contains("group: root-writer"), moves_the_root, "{file}: {job}");
            jobs += 1;
        }
    }
    assert!(jobs > 10);
}

#[test]
fn a_release_waits_for_its_checks_and_builds_nothing_with_a_right_to_write() {
    let text = read("release.yml");
    assert!(text.contains("\npermissions: {}\n"));
    let jobs = Vec::from_iter(text.split_once("\njobs:\n").unwrap().1.split("\n\n"));
    assert!(jobs[0].starts_with("  check:"));
    assert!(jobs[0].contains("!github.event.repository.fork"));
    for job in &jobs[1..] {
        assert!(values(job, "needs").any(|needed| needed.contains("check")), "{job}");
    }
    for job in jobs {
        let builds = job.contains("actions/checkout") && !job.contains("--no-verify");
        assert!(!(builds && (job.contains(": write") || job.contains("secrets."))), "{job}");
    }
}

#[test]
fn every_source_has_one_lane() {
    let lanes =
        ["live.yml", "thc-daily.yml", "reference.yml"].map(lanes).concat().join(",") + ",thc-rdns";
    let mut sources = Vec::from_iter(
        lanes.split(',').map(|id| id.parse::<dpk_sources::publishers::Publisher>().unwrap()),
    );
    sources.sort();
    assert_eq!(sources, dpk_sources::publishers::Publisher::ALL);
}
