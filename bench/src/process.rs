//! Measuring whole processes.
//!
//! A child's peak memory starts from its parent's, and this program holds millions of names. So a process
//! is measured through a launcher, which is a fresh copy of this program.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wait4::{ResUse, Wait4};

use crate::args::Args;
use crate::measure::Cost;

/// This first argument makes the program a launcher of the command that follows it.
const LAUNCH: &str = "--launch";

/// Starts a command line for the `dpk` under test, which keeps its cache and its state in `home`.
pub fn dpk_command(args: &Args, home: &Path) -> Command {
    let mut command = Command::new(&args.dpk);
    command.arg("--quiet").env("XDG_CACHE_HOME", home).env("XDG_STATE_HOME", home);
    command
}

/// Runs `command` to its end and returns what it cost. What it prints on stdout is discarded.
pub fn time_process(command: &Command) -> Result<Cost> {
    let mut launcher = Command::new(env::current_exe()?);
    launcher.arg(LAUNCH).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            launcher.env(name, value);
        }
    }
    if let Some(folder) = command.get_current_dir() {
        launcher.current_dir(folder);
    }
    let output = launcher.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    let [seconds, cpu_seconds, peak_mib] = serde_json::from_slice(&output.stdout)?;
    Ok(Cost { seconds, cpu_seconds, peak_mib })
}

/// Returns the command to launch, if this copy of the program is a launcher.
pub fn command_to_launch() -> Option<Command> {
    let mut args = env::args_os().skip(1);
    if args.next()? != LAUNCH {
        return None;
    }
    let mut command = Command::new(args.next()?);
    command.args(args);
    Some(command)
}

/// Runs `command`, and prints its cost for [`time_process`] to read.
pub fn launch(mut command: Command) -> Result<()> {
    let start = Instant::now();
    let ResUse { status, rusage } = command.stdout(Stdio::null()).spawn()?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(status.success(), "{status}");
    let cpu_seconds = (rusage.utime + rusage.stime).as_secs_f64();
    let peak_mib = rusage.maxrss as f64 / f64::from(1 << 20);
    println!("{:?}", [seconds, cpu_seconds, peak_mib]);
    Ok(())
}

/// The memory that a running process has now, in MiB.
pub fn resident_mib(process_id: u32) -> Result<u64> {
    status_field_mib(process_id, "VmRSS:")
}

/// The most memory that a running process has had, in MiB.
pub fn peak_resident_mib(process_id: u32) -> Result<u64> {
    status_field_mib(process_id, "VmHWM:")
}

fn status_field_mib(process_id: u32, label: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{process_id}/status"))?;
    let kib: u64 = word_after(&status, label)?.parse()?;
    Ok(kib >> 10)
}

/// The word that follows `label` in a report.
pub fn word_after<'a>(report: &'a str, label: &str) -> Result<&'a str> {
    let mut from_label = report.split_whitespace().skip_while(|&word| word != label);
    from_label.nth(1).with_context(|| format!("no {label} in {report}"))
}
