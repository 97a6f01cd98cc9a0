//! `dpk-directory`, with a server running.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use dpk_directory::{Client, ErrorKind};
use dpk_testkit::{Served, Site};
use serde_json::Value;

use crate::fixture::{command, key, kind, record, run, soon};

#[test]
fn a_publisher_that_moves_is_found_again() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| run(folder.path(), line);
    let public = run("keygen vps.key").printed;
    assert_eq!(run("keygen vps.key").status, 1);
    assert_eq!(run("public-key vps.key").printed, public);
    assert_eq!(
        fs::metadata(folder.path().join("vps.key")).unwrap().permissions().mode() & 0o777,
        0o600
    );
    fs::write(
        folder.path().join("keys"),
        format!("\u{feff}# ours\r\n\r\n{} # the VPS\r\n", public.to_uppercase()),
    )
    .unwrap();
    let server = Served::start(&mut command(
        folder.path(),
        "serve --state state --allow-file keys --spacing 0m",
    ));
    let announce = format!("announce --key vps.key --directory {}", server.origin());
    let resolve = format!("resolve {public} --directory {}", server.origin());

    assert_eq!(run(&resolve).status, 3);
    let announced = run(&format!("{announce} --port 81 --once --ttl 10m"));
    assert_eq!(announced.status, 0);
    assert_eq!(announced.printed, "announced revision 1");
    let resolved = run(&resolve);
    assert_eq!(resolved.status, 0);
    assert_eq!(resolved.printed, "127.0.0.1:81");

    let mut announcer = command(folder.path(), &format!("{announce} --address-file addresses"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    for address in ["192.0.2.1:82", "[2001:db8::1]:83"] {
        fs::write(folder.path().join("addresses"), address).unwrap();
        soon(|| (run(&resolve).printed == address).then_some(()));
    }
    assert!(run(&format!("{announce} --delete")).printed.contains("another process"));
    announcer.kill().and_then(|()| announcer.wait()).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&run(&format!("{resolve} --format json")).printed).unwrap()["revision"],
        3
    );
    assert_eq!([run(&format!("{announce} --delete")).status, run(&resolve).status], [0, 3]);
    assert_eq!(run(&format!("{announce} --port 81 --state lost")).status, 1);
    assert_eq!(run(&format!("{announce} --port 81 --ttl 61m")).status, 2);
    assert_eq!(run(&format!("{announce} --address 0.0.0.0:81")).status, 2);
}

#[test]
fn the_404_of_another_server_does_not_say_that_the_key_is_unknown() {
    let folder = tempfile::tempdir().unwrap();
    let site = Site::start();
    let line = format!("resolve {} --directory {}", key(1).public(), site.url(""));
    let resolved = run(folder.path(), &line);
    assert_eq!(resolved.status, 1);
    assert!(
        resolved.printed.contains("it does not answer as a directory does"),
        "{}",
        resolved.printed
    );
}

#[test]
fn a_killed_directory_has_every_write_that_it_acknowledged() {
    let folder = tempfile::tempdir().unwrap();
    let public = key(1).public();
    let mut acknowledged = 0;
    for millis in 0..12 {
        let server = Served::start(&mut command(
            folder.path(),
            &format!("serve --state state --allow {public}"),
        ));
        let client = Client::new(server.origin()).unwrap();
        let stored = client.resolve(&public).map_or(0, |record| record.stamp.revision);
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
            (acknowledged + 1..)
                .take_while(|&revision| client.publish(&record(1, revision)).is_ok())
                .last()
        });
        std::thread::sleep(std::time::Duration::from_millis(3 * millis));
        drop(server);
        acknowledged = writer.join().unwrap().unwrap_or(acknowledged);
    }
}
