//! Timing contenders by turns, and summing up their runs.

use std::time::Instant;

use anyhow::{Result, ensure};

/// What one run cost.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    /// This is known only for a whole process.
    pub cpu_seconds: f64,
    /// This is known only for a whole process.
    pub peak_mib: f64,
}

impl Cost {
    pub fn from_seconds(seconds: f64) -> Self {
        Self { seconds, ..Self::default() }
    }
}

/// A unit in which times are printed.
#[derive(Clone, Copy)]
pub struct TimeUnit {
    pub name: &'static str,
    /// What a run's seconds are multiplied by.
    scale: f64,
}

pub const SECONDS: TimeUnit = TimeUnit { name: "s", scale: 1.0 };
pub const MILLISECONDS: TimeUnit = TimeUnit { name: "ms", scale: 1e3 };
pub const MICROSECONDS: TimeUnit = TimeUnit { name: "µs", scale: 1e6 };
pub const NANOSECONDS: TimeUnit = TimeUnit { name: "ns", scale: 1e9 };

impl TimeUnit {
    /// The same unit, for the time of one item in a run that handles so many `items`.
    pub fn per_item(self, items: f64) -> Self {
        Self { scale: self.scale / items, ..self }
    }
}

/// Does one run, and returns what it cost.
pub type Contender<'a> = &'a mut dyn FnMut() -> Result<Cost>;

/// All runs of one contender, fastest first.
pub struct Runs(Vec<Cost>);

impl Runs {
    pub fn median(&self) -> Cost {
        self.0[self.0.len() / 2]
    }

    /// The median time in `unit`.
    pub fn median_in(&self, unit: TimeUnit) -> f64 {
        self.median().seconds * unit.scale
    }

    /// The times as `median (fastest to slowest)`.
    pub fn spread(&self, unit: TimeUnit) -> String {
        let median = self.median_in(unit);
        let fastest = self.0[0].seconds * unit.scale;
        let slowest = self.0[self.0.len() - 1].seconds * unit.scale;
        let digits = if median < 10.0 { 2 } else { 1 };
        format!("{median:.digits$} {} ({fastest:.digits$} to {slowest:.digits$})", unit.name)
    }

    /// How many times as long as `other` these runs took, by their medians.
    pub fn ratio_to(&self, other: &Self) -> String {
        format!("{:.2}×", self.median().seconds / other.median().seconds)
    }

    /// The CPU time of the median run.
    pub fn cpu_time(&self) -> String {
        format!("{:.2} s", self.median().cpu_seconds)
    }

    /// The most memory that any run took.
    pub fn peak_memory(&self) -> String {
        let peak = self.0.iter().map(|cost| cost.peak_mib).fold(0.0, f64::max);
        format!("{peak:.0} MiB")
    }
}

/// Runs the contenders by turns, so that a busy moment of the machine falls on all alike.
pub fn race<const N: usize>(rounds: u8, mut contenders: [Contender<'_>; N]) -> Result<[Runs; N]> {
    let mut costs: [Vec<Cost>; N] = std::array::from_fn(|_| Vec::new());
    for _ in 0..rounds {
        for (contender, own_costs) in contenders.iter_mut().zip(&mut costs) {
            own_costs.push(contender()?);
        }
    }
    Ok(costs.map(|mut own_costs| {
        own_costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Runs(own_costs)
    }))
}

/// Times `work`. It must return the `expected` count, which proves that it did all of the work.
pub fn time_call(expected: usize, work: impl FnOnce() -> Result<usize>) -> Result<Cost> {
    let start = Instant::now();
    let count = work()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(count == expected, "a contender gave {count}, not {expected}");
    Ok(Cost::from_seconds(seconds))
}
