//! Fills a file store with synthetic publishers, churns it, and checks all of it after each reopening.

use std::fmt;
use std::net::{Ipv6Addr, SocketAddr};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::error::{ensure, storage};
use crate::{
    Accepted, Clock, Endpoint, ErrorKind, FileStore, MAX_IDENTITIES, Mutation, RecordStore, Result,
    SecretKey, Service, Stamp, SystemClock,
};

/// What a run measured. As text, it is Markdown.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Always [`MAX_IDENTITIES`].
    pub identities: usize,
    /// How often each was written, deleted in half, and checked.
    pub rounds: u8,
    /// The signed bytes of a record with all its lists full.
    pub large_payload_bytes: usize,
    /// The database's greatest length.
    pub logical_bytes: u64,
    /// The most disk that it took.
    pub allocated_bytes: u64,
    /// Each kind of operation.
    pub operations: Vec<Latency>,
}

/// Of one kind of operation, in milliseconds. A write includes verifying and both commits, and a reopening the
/// check of every row.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// Such as `small record`.
    pub operation: &'static str,
    /// How many there were.
    pub count: usize,
    /// The median.
    pub p50_ms: f64,
    /// The 99th percentile.
    pub p99_ms: f64,
    /// The longest.
    pub max_ms: f64,
}

struct Run<'a> {
    folder: &'a Path,
    clock: SystemClock,
    revision: u64,
    times: Vec<(&'static str, Duration)>,
    report: Report,
}

/// Runs in a new `folder`, which it leaves behind. `rounds` is even, from 2 to 64.
///
/// # Errors
///
/// [`Malformed`](ErrorKind::Malformed) for other rounds or a folder that is there, and any failure of the store or
/// of a check.
pub fn run(folder: &Path, rounds: u8) -> Result<Report> {
    ensure(
        (2..=64).contains(&rounds) && rounds.is_multiple_of(2),
        "the rounds must be even, from 2 to 64",
    )?;
    ensure(
        folder.symlink_metadata().is_err(),
        format_args!("{} is there already; give a new folder", folder.display()),
    )?;
    let report = Report { identities: MAX_IDENTITIES, rounds, ..Report::default() };
    let mut run =
        Run { folder, clock: SystemClock::new()?, revision: 0, times: Vec::new(), report };
    let keys = Vec::from_iter((0..MAX_IDENTITIES).map(key));

    let mut store = FileStore::open(folder, run.clock)?;
    for round in 0..usize::from(rounds) {
        let mut expected = Vec::new();
        for (number, key) in keys.iter().enumerate() {
            expected.push(run.write(&store, key, Some((number + round) % 2 == 1))?);
        }
        let half = || (round % 2..MAX_IDENTITIES).step_by(2);
        half().try_for_each(|number| run.write(&store, &keys[number], None).map(drop))?;
        run.time("collection pass", || store.collect_expired())?;
        run.check_full(&store)?;
        for number in half() {
            check(
                store.get(&keys[number].public()).is_err_and(|it| it.kind() == ErrorKind::NotFound),
                "a deleted record is there",
            )?;
            expected[number] = run.write(&store, &keys[number], Some(false))?;
        }

        drop(store);
        let clock = run.clock;
        store = run.time("reopening", || FileStore::open(folder, clock))?;
        run.check_full(&store)?;
        for (key, expected) in keys.iter().zip(&expected) {
            check(
                run.time("read", || store.get(&key.public()))? == *expected.envelope(),
                "a record differs after reopening",
            )?;
        }
    }
    Ok(run.finish())
}

fn key(number: usize) -> SecretKey {
    SecretKey::from_seed(blake3::hash(format!("synthetic publisher {number}").as_bytes()).into())
}

fn check(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(storage(otherwise)) }
}

fn endpoint(is_large: bool) -> Endpoint {
    let address =
        |port| SocketAddr::from((Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1), u16::MAX - port));
    if !is_large {
        return Endpoint::new().address(address(0)).service(Service::Sync);
    }
    let relay = |number| format!("https://{number:a>0$}.example", Endpoint::MAX_RELAY_BYTES - 16);
    let endpoint =
        (0..Endpoint::MAX_ADDRESSES as u16).map(address).fold(Endpoint::new(), Endpoint::address);
    Service::ALL.into_iter().fold(
        (0..Endpoint::MAX_RELAYS).map(relay).fold(endpoint, Endpoint::relay),
        Endpoint::service,
    )
}

impl Run<'_> {
    /// A large or small record, or with none a delete.
    fn sign(&mut self, key: &SecretKey, is_large: Option<bool>) -> Result<Mutation> {
        self.revision += 1;
        let revision = self.revision;
        let issued_at = self.clock.now().wall;
        let stamp = |seconds| Stamp { revision, issued_at, expires_at: issued_at + seconds };
        match is_large {
            Some(is_large) => {
                Mutation::record(key, stamp(Stamp::MAX_RECORD_SECONDS), &endpoint(is_large))
            }
            None => Mutation::delete(key, stamp(Stamp::MAX_DELETE_SECONDS)),
        }
    }

    fn write(
        &mut self,
        store: &FileStore,
        key: &SecretKey,
        is_large: Option<bool>,
    ) -> Result<Mutation> {
        let mutation = self.sign(key, is_large)?;
        let operation = is_large
            .map_or("delete", |is_large| if is_large { "large record" } else { "small record" });
        check(
            self.time(operation, || store.apply(&mutation))? == Accepted::New,
            "a new revision was taken for a retry",
        )?;

        let file = self.folder.join("records.redb").metadata().map_err(storage)?;
        let report = &mut self.report;
        report.logical_bytes = report.logical_bytes.max(file.len());
        report.allocated_bytes = report.allocated_bytes.max(file.blocks() * 512);
        report.large_payload_bytes =
            report.large_payload_bytes.max(mutation.envelope().payload().len());
        Ok(mutation)
    }

    fn check_full(&mut self, store: &FileStore) -> Result<()> {
        let one_more = self.sign(&key(MAX_IDENTITIES), Some(false))?;
        let mut is_charged = false;
        let refusal =
            store.apply_admitted(&one_more, &mut |_| std::mem::replace(&mut is_charged, true));
        let is_refused = refusal.is_err_and(|it| it.kind() == ErrorKind::Busy)
            && store.gauges().identities() == MAX_IDENTITIES;
        check(is_refused && !is_charged, "one identity too many was not refused for free")
    }

    fn time<T>(&mut self, operation: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = Instant::now();
        work().inspect(|_| self.times.push((operation, start.elapsed())))
    }

    fn finish(mut self) -> Report {
        self.times.sort_unstable();
        let latency = |times: &[(&'static str, Duration)]| {
            let [p50_ms, p99_ms, max_ms] = [50, 99, 100]
                .map(|share| times[(times.len() - 1) * share / 100].1.as_secs_f64() * 1e3);
            Latency { operation: times[0].0, count: times.len(), p50_ms, p99_ms, max_ms }
        };
        Report {
            operations: self.times.chunk_by(|a, b| a.0 == b.0).map(latency).collect(),
            ..self.report
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            identities,
            rounds,
            large_payload_bytes,
            logical_bytes,
            allocated_bytes,
            operations,
        } = self;
        let [logical, allocated] =
            [logical_bytes, allocated_bytes].map(|bytes| bytes.div_ceil(1 << 20));
        writeln!(
            f,
            "{identities} identities passed {rounds} rounds. A large record has {large_payload_bytes} signed bytes."
        )?;
        writeln!(f, "The database reached {logical} MiB, of which {allocated} MiB took disk.\n")?;
        writeln!(
            f,
            "| Operation | Count | Median | 99th percentile | Longest |\n| --- | --- | --- | --- | --- |"
        )?;
        operations.iter().try_for_each(|Latency { operation, count, p50_ms, p99_ms, max_ms }| {
            writeln!(
                f,
                "| {operation} | {count} | {p50_ms:.3} ms | {p99_ms:.3} ms | {max_ms:.3} ms |"
            )
        })
    }
}
