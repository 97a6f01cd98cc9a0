//! Taking turns, timing, and printing tables.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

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
pub fn process(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let mut child =
        command.stdout(Stdio::null()).spawn().with_context(|| format!("{command:?}"))?;
    let wait4::ResUse { status, rusage } = child.wait4()?;
    ensure!(status.success(), "{command:?}: {status}");
    Ok(Cost {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (rusage.utime + rusage.stime).as_secs_f64(),
        peak_mib: rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    println!("\n| {} |\n|{}", headings.join(" | "), " --- |".repeat(N));
    rows.into_iter().for_each(|row| println!("| {} |", row.join(" | ")));
}
