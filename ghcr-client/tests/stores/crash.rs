//! Writers that are killed or run out of room. Each test runs itself again as that writer.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use dpk::store::{Package, Store};
use dpk::{Blob, ErrorKind, Result};
use ghcr_client::FolderStore;
use pollster::block_on;

use crate::fixture::{commit, live_sequence, new_folder_store, segment_part, segment_tag, tagged};

const CHILD_STORE: &str = "DPK_TEST_CHILD_STORE";

/// Returns the store to write to, if this process is the child.
fn child_store() -> Option<FolderStore> {
    env::var_os(CHILD_STORE).map(FolderStore::new)
}

/// Runs the test `name` on `store` in a child process, after the shell commands `setup`.
fn child(name: &str, store: &FolderStore, setup: &str) -> Result<Command> {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"{setup} exec "$0" --nocapture --exact crash::{name}"#)]);
    command.arg(env::current_exe()?).env(CHILD_STORE, store.path());
    Ok(command)
}

/// Checks that the live root has its pack, and returns its sequence number.
async fn check_whole(store: &FolderStore) -> Result<u32> {
    let sequence = live_sequence(store).await?;
    let part = segment_part(sequence);
    let blob = Blob::of(part.as_bytes());
    assert!(tagged(store, Package::Obs, &segment_tag(sequence)).await?.is_some());
    assert!(store.read(Package::Obs, blob, 0..blob.size()).await? == part);
    Ok(sequence)
}

#[test]
fn a_kill_leaves_a_whole_root() -> Result<()> {
    if let Some(store) = child_store() {
        loop {
            println!("committed {}", block_on(commit(&store))?);
        }
    }
    let (_scratch, store) = new_folder_store()?;
    let mut reached = 0;
    for delay in (0..30).map(|step| Duration::from_micros(step * 700)) {
        let mut writer =
            child("a_kill_leaves_a_whole_root", &store, "")?.stdout(Stdio::piped()).spawn()?;
        let mut output = BufReader::new(writer.stdout.take().unwrap()).lines();
        assert!(output.any(|line| line.unwrap().contains("committed")), "the re-run failed");
        let while_writing = block_on(check_whole(&store));
        thread::sleep(delay);
        writer.kill()?;
        writer.wait()?;

        assert!(while_writing? > reached);
        reached = block_on(check_whole(&store))?;
    }
    assert_eq!(block_on(commit(&store))?, reached + 1);
    Ok(())
}

#[test]
fn a_full_disk_leaves_a_whole_root() -> Result<()> {
    if let Some(store) = child_store() {
        let error = block_on(commit(&store)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        println!("{error}");
        return Ok(());
    }
    let (_scratch, store) = new_folder_store()?;
    block_on(commit(&store))?;

    // A limit on file size fails a write halfway, as a full disk does, and needs no privileges.
    let limit = "trap '' XFSZ; ulimit -f 8;";
    let output = child("a_full_disk_leaves_a_whole_root", &store, limit)?.output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains(&format!("writing {store}/obs/blobs/sha256/")), "{output:?}");

    assert_eq!(fs::read_dir(store.path().join(".dpk-staging"))?.count(), 0);
    assert_eq!(block_on(check_whole(&store))?, 1);
    block_on(commit(&store))?;
    assert_eq!(block_on(check_whole(&store))?, 2);
    Ok(())
}
