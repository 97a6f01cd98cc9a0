//! Taking turns, timing, and printing tables.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

const LAUNCH: &str = "--launch";

/// What one run cost.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    /// Known for whole processes alone, like the next.
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

pub type Contender<'a> = &'a mut dyn FnMut() -> Result<Cost>;

/// All runs of one contender, fastest first.
pub struct Runs(Vec<Cost>);

impl Runs {
    pub fn median(&self) -> Cost {
        self.0[self.0.len() / 2]
    }

    pub fn peak_mib(&self) -> f64 {
        self.0.iter().map(|cost| cost.peak_mib).fold(0.0, f64::max)
    }

    /// `median (least to most)`, in units of which a second has `scale`.
    pub fn spread(&self, scale: f64, unit: &str) -> String {
        let [least, median, most] =
            [self.0[0], self.median(), self.0[self.0.len() - 1]].map(|cost| cost.seconds * scale);
        let digits = if median < 10.0 { 2 } else { 1 };
        format!("{median:.digits$} {unit} ({least:.digits$} to {most:.digits$})")
    }

    /// The median, in units of which a second has `scale`.
    pub fn time(&self, scale: f64) -> f64 {
        self.median().seconds * scale
    }

    /// How many times as long as `other` these took.
    pub fn times(&self, other: &Self) -> String {
        format!("{:.2}×", self.median().seconds / other.median().seconds)
    }
}

/// Runs the contenders in turn, so that a busy moment of the machine falls on all alike.
pub fn race<const N: usize>(rounds: u8, mut contenders: [Contender<'_>; N]) -> Result<[Runs; N]> {
    let mut runs = [(); N].map(|()| Runs(Vec::new()));
    for _ in 0..rounds {
        for (contender, runs) in contenders.iter_mut().zip(&mut runs) {
            runs.0.push(contender()?);
        }
    }
    runs.iter_mut().for_each(|runs| runs.0.sort_by(|a, b| a.seconds.total_cmp(&b.seconds)));
    Ok(runs)
}

/// Times `work`, which must give `expected`: proof that it was all done.
pub fn call(expected: usize, work: impl FnOnce() -> Result<usize>) -> Result<Cost> {
    let start = Instant::now();
    let got = work()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(got == expected, "a contender gave {got}, not {expected}");
    Ok(Cost { seconds, ..Cost::default() })
}

/// Times a whole process, and discards what it prints.
///
/// A child's peak memory starts from its parent's, so a fresh copy of this program starts it.
pub fn process(command: &mut Command) -> Result<Cost> {
    let mut launcher = Command::new(env::current_exe()?);
    launcher.arg(LAUNCH).arg(command.get_program()).args(command.get_args());
    launcher.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    launcher.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    let output = launcher.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    let [seconds, cpu_seconds, peak_mib] = serde_json::from_slice(&output.stdout)?;
    Ok(Cost { seconds, cpu_seconds, peak_mib })
}

/// What this copy of the program is to start for [`process`], if anything.
pub fn launched_command() -> Option<Command> {
    let mut args = env::args_os().skip(1);
    let mut command = Command::new(args.next().filter(|it| it == LAUNCH).and(args.next())?);
    command.args(args);
    Some(command)
}

pub fn report_on(mut command: Command) -> Result<()> {
    let start = Instant::now();
    let wait4::ResUse { status, rusage } = command.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(status.success(), "{status}");
    let [seconds, cpu] = [start.elapsed(), rusage.utime + rusage.stime].map(|it| it.as_secs_f64());
    println!("{:?}", [seconds, cpu, rusage.maxrss as f64 / f64::from(1 << 20)]);
    Ok(())
}

/// The `dpk` under test, which keeps its cache and its memory of roots in `home`.
pub fn dpk(args: &crate::Args, home: &Path) -> Command {
    let mut command = Command::new(&args.dpk);
    command.arg("--quiet").env("XDG_CACHE_HOME", home).env("XDG_STATE_HOME", home);
    command
}

pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    println!("\n| {} |\n|{}", headings.join(" | "), " --- |".repeat(N));
    rows.into_iter().for_each(|row| println!("| {} |", row.join(" | ")));
}
