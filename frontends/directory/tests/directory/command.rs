//! `dpk-directory`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use dpk_directory::{Client, ErrorKind};
use dpk_testkit::Served;
use serde_json::Value;

use crate::fixture::{key, kind, record, soon};

fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dpk-directory"));
    command.current_dir(folder).args(line.split(' '));
    command
}

/// Its exit status, and all that it printed.
fn run(folder: &Path, line: &str) -> (i32, String) {
    let output = command(folder, line).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap().trim().into(),
    )
}

#[test]
fn a_publisher_that_moves_is_found_again() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| run(folder.path(), line);
    let (_, public) = run("keygen vps.key");
    assert_eq!((run("keygen vps.key").0, run("keygen --public vps.key").1), (1, public.clone()));
    assert_eq!(
        fs::metadata(folder.path().join("vps.key")).unwrap().permissions().mode() & 0o777,
        0o600
    );
    fs::write(
        folder.path().join("keys"),
        format!("\u{feff}# ours\r\n\r\n{} # the VPS\r\n", public.to_uppercase()),
    )
    .unwrap();
    let server =
        Served::start(&mut command(folder.path(), "serve --state state --allow-file keys"));
    let (announce, resolve) = (
        format!("announce --key vps.key --directory {}", server.origin()),
        format!("resolve {public} --directory {}", server.origin()),
    );

    assert_eq!(run(&resolve).0, 3);
    assert_eq!(run(&format!("{announce} --port 81 --once")), (0, "announced revision 1".into()));
    assert_eq!(run(&resolve), (0, "127.0.0.1:81".into()));

    let mut announcer = command(folder.path(), &format!("{announce} --address-file addresses"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    for address in ["192.0.2.1:82", "[2001:db8::1]:83"] {
        fs::write(folder.path().join("addresses"), address).unwrap();
        soon(|| (run(&resolve).1 == address).then_some(()));
    }
    assert!(run(&format!("{announce} --delete")).1.contains("another process"));
    announcer.kill().and_then(|()| announcer.wait()).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&run(&format!("{resolve} --json")).1).unwrap()["revision"],
        3
    );
    assert_eq!([run(&format!("{announce} --delete")).0, run(&resolve).0], [0, 3]);
    assert_eq!(run(&format!("{announce} --port 81 --state lost")).0, 1);
    assert_eq!(run(&format!("{announce} --address 0.0.0.0:81")).0, 2);
}

#[test]
fn a_killed_directory_has_every_write_that_it_acknowledged() {
    let (folder, public, mut acknowledged) = (tempfile::tempdir().unwrap(), key(1).public(), 0);
    for millis in 0..12 {
        let server = Served::start(&mut command(
            folder.path(),
            &format!("serve --state state --allow {public}"),
        ));
        let client = Client::new(server.origin()).unwrap();
        let stored = client.resolve(&public).map_or(0, |it| it.stamp.revision);
        assert!(
            (acknowledged..=acknowledged + 1).contains(&stored),
            "{stored} after {acknowledged}"
        );
        if stored > 1 {
            assert_eq!(kind(client.publish(&record(1, stored - 1))), Err(ErrorKind::Stale));
        }
        acknowledged = stored + 1;
        client.publish(&record(1, acknowledged)).unwrap();
        let writer = std::thread::spawn(move || {
            (acknowledged + 1..).take_while(|&it| client.publish(&record(1, it)).is_ok()).last()
        });
        std::thread::sleep(std::time::Duration::from_millis(3 * millis));
        drop(server);
        acknowledged = writer.join().unwrap().unwrap_or(acknowledged);
    }
}

#[test]
fn a_capacity_run_takes_no_folder_that_is_there() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        ["capacity --state .", "capacity --state new --rounds 3"].map(|line| run(
            folder.path(),
            line
        )
        .0),
        [2, 2]
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[ignore = "makes 16,384 durable commits"]
fn the_capacity_run_passes() {
    let folder = tempfile::tempdir().unwrap();
    let (status, said) =
        run(folder.path(), "capacity --state new --json report.json --md report.md");
    let [json, markdown] = ["report.json", "report.md"]
        .map(|name| fs::read_to_string(folder.path().join(name)).expect(&said));
    assert_eq!((status, markdown.trim()), (0, &*said));
    let report: Value = serde_json::from_str(&json).unwrap();
    assert!(
        report["identities"] == 4096
            && report["large_payload_bytes"].as_u64() > Some(4096 + 32 * 19),
        "{report}"
    );
}
