//! `dpk serve` under load.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use dpk::Day;
use dpk_testkit::Served;
use dpk_writer::FolderStore;

use crate::measure::{dpk, table};
use crate::{Args, subjects};

const STREAM_ROWS: usize = 5_000_000;

pub fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let names = subjects::names(&args.list)?;
    let start = |store: &str| {
        let mut command = Command::new(&args.dpk);
        Served::start(
            command
                .current_dir(folder.path())
                .env("XDG_STATE_HOME", folder.path())
                .args(["serve", "--store", store]),
        )
    };
    let ingest = dpk(args, folder.path())
        .arg("ingest")
        .arg("--store")
        .args([&folder.path().join("real"), &args.list])
        .status()?;
    ensure!(ingest.success());

    // A thousand names, from 100 blocks.
    let asked = names.chunks(names.len() / 100).flat_map(|chunk| chunk.iter().take(10));
    let paths = String::from_iter(asked.map(|name| format!("wrk.format(nil, '/v1/name/{name}'),")));
    let script = folder.path().join("names.lua");
    fs::write(
        &script,
        format!(
            "init = function() all, n = {{{paths}}}, 0 end\nrequest = function() n = n % #all + 1; return all[n] end"
        ),
    )?;

    let server = start("real");
    let mut rates = [Vec::new(), Vec::new()];
    for _ in 0..args.rounds {
        for (rates, script) in rates.iter_mut().zip([None, Some(&*script)]) {
            rates.push(wrk(&server, script, 32, 3)?);
        }
    }
    let [health, lookups] = rates.map(|mut rates| {
        *rates.select_nth_unstable_by(usize::from(args.rounds / 2), f64::total_cmp).1
    });
    let row = |(path, rate): (&str, f64)| {
        [path.into(), format!("{rate:.0}"), format!("{:.2}×", rate / health)]
    };
    table(
        ["32 connections", "Requests a second", "Against the first"],
        [("`/healthz`", health), ("`/v1/name`, cached", lookups)].map(row),
    );

    let (rate, memory) = thread::scope(|scope| {
        let load = scope.spawn(|| wrk(&server, Some(&script), 256, 60));
        let memory = [10, 20, 29].map(|seconds| {
            thread::sleep(Duration::from_secs(seconds));
            mib(server.id(), "VmRSS").map(|it| format!("{it} MiB"))
        });
        (load.join().unwrap(), memory)
    });
    let memory = Result::<Vec<_>>::from_iter(memory)?.join(", ");
    table(
        ["256 connections for a minute", "Memory after 10, 30 and 59 s"],
        [[format!("{:.0} a second, no error", rate?), memory]],
    );

    let below_one = subjects::multiplied(&names, 2)
        .map(|name| name + ".big.test")
        .filter(|name| name.len() < 250);
    subjects::ingest(
        &FolderStore::new(folder.path().join("big")),
        Day::from_number(298).context("no such day")?,
        below_one,
    )?;
    let clients = [("Fast", Duration::ZERO), ("Slow", Duration::from_millis(4))];
    let rows = clients.map(|(client, pause)| {
        let server = start("big");
        let begin = Instant::now();
        let bytes = read_csv(&server, pause)?;
        Ok([
            client.into(),
            format!("{} MB", bytes / 1_000_000),
            format!("{:.1?}", begin.elapsed()),
            format!("{} MiB", mib(server.id(), "VmHWM")?),
        ])
    });
    table(
        ["Client of 5 million rows", "CSV", "Time", "Peak memory"],
        Result::<Vec<_>>::from_iter(rows)?,
    );
    Ok(())
}

/// The requests a second, none of which may fail.
fn wrk(server: &Served, script: Option<&Path>, connections: u32, seconds: u32) -> Result<f64> {
    let mut command = Command::new("wrk");
    command.args(["-t1".into(), format!("-c{connections}"), format!("-d{seconds}")]);
    command.args(script.into_iter().flat_map(|script| ["-s".as_ref(), script]));
    let report = String::from_utf8(
        command
            .arg(format!("{}/healthz", server.origin()))
            .stderr(Stdio::inherit())
            .output()?
            .stdout,
    )?;
    ensure!(!report.contains("errors") && !report.contains("Non-2xx"), "{report}");
    Ok(word_after(&report, "Requests/sec:")?.parse()?)
}

/// Gives its size.
fn read_csv(server: &Served, pause: Duration) -> Result<usize> {
    let url = format!("{}/v1/subdomains/big.test?format=csv&limit={STREAM_ROWS}", server.origin());
    let mut body = ureq::get(url).config().proxy(None).build().call()?.into_body().into_reader();
    let mut piece = Vec::new();
    let mut bytes = 0;
    let mut lines = 0;
    while (&mut body).take(64 << 10).read_to_end(&mut piece)? > 0 {
        bytes += piece.len();
        lines += piece.drain(..).filter(|&byte| byte == b'\n').count();
        thread::sleep(pause);
    }
    ensure!(lines == STREAM_ROWS + 1, "the CSV has {lines} lines");
    Ok(bytes)
}

pub fn mib(process: u32, field: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    Ok(word_after(&status, &format!("{field}:"))?.parse::<u64>()? >> 10)
}

fn word_after<'a>(text: &'a str, label: &str) -> Result<&'a str> {
    text.split_whitespace()
        .skip_while(|&word| word != label)
        .nth(1)
        .with_context(|| format!("no {label} in {text}"))
}
