//! What a capacity run measures, and its report in JSON and Markdown.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use dpk_directory::Result;
use serde::Serialize;

/// The result of a run. Its `Display` writes Markdown.
#[derive(Default, Serialize)]
pub(crate) struct Report {
    pub(super) identities: usize,
    pub(super) rounds: u8,
    /// The number of signed bytes in a record whose lists are all full.
    pub(super) large_payload_bytes: usize,
    /// The greatest length of the database file.
    pub(super) logical_bytes: u64,
    /// The most disk space that the database file took.
    pub(super) allocated_bytes: u64,
    pub(super) operations: Vec<Latency>,
}

/// How long one kind of operation took. A write includes verifying the signature and both commits,
/// and a reopening includes the check of every row.
#[derive(Serialize)]
pub(super) struct Latency {
    operation: &'static str,
    count: usize,
    p50_ms: f64,
    p99_ms: f64,
    max_ms: f64,
}

/// The duration of every operation so far, by the operation's name.
#[derive(Default)]
pub(super) struct Timings {
    durations: BTreeMap<&'static str, Vec<Duration>>,
}

impl Timings {
    pub(super) fn measure<T>(
        &mut self,
        operation: &'static str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        let value = work()?;
        let duration = start.elapsed();
        self.durations.entry(operation).or_default().push(duration);
        Ok(value)
    }

    pub(super) fn into_latencies(self) -> Vec<Latency> {
        let mut latencies = Vec::new();
        for (operation, mut durations) in self.durations {
            durations.sort_unstable();
            latencies.push(Latency {
                operation,
                count: durations.len(),
                p50_ms: percentile_ms(&durations, 50),
                p99_ms: percentile_ms(&durations, 99),
                max_ms: percentile_ms(&durations, 100),
            });
        }
        latencies
    }
}

fn percentile_ms(sorted: &[Duration], percent: usize) -> f64 {
    let index = (sorted.len() - 1) * percent / 100;
    sorted[index].as_secs_f64() * 1e3
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} identities passed {} rounds. ", self.identities, self.rounds)?;
        writeln!(f, "A large record has {} signed bytes.", self.large_payload_bytes)?;
        let logical = self.logical_bytes.div_ceil(1 << 20);
        let allocated = self.allocated_bytes.div_ceil(1 << 20);
        writeln!(f, "The database reached {logical} MiB, of which {allocated} MiB took disk.\n")?;

        writeln!(f, "| Operation | Count | Median | 99th percentile | Longest |")?;
        writeln!(f, "| --- | --- | --- | --- | --- |")?;
        for Latency { operation, count, p50_ms, p99_ms, max_ms } in &self.operations {
            writeln!(
                f,
                "| {operation} | {count} | {p50_ms:.3} ms | {p99_ms:.3} ms | {max_ms:.3} ms |"
            )?;
        }
        Ok(())
    }
}
