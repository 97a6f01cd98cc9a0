//! `dpk-directory capacity` fills a file store with synthetic publishers, rewrites and deletes
//! their records, and checks all of them after each reopening.

mod report;

use std::net::{Ipv6Addr, SocketAddr};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use dpk_directory::{
    Accepted, Clock, Endpoint, ErrorKind, FileStore, MAX_IDENTITIES, Mutation, RecordStore, Result,
    SecretKey, Service, Stamp, SystemClock,
};

use self::report::{Report, Timings};

/// Runs `rounds` rounds in a new `folder`, which is left behind.
pub(crate) fn run(folder: &Path, rounds: u8) -> Result<Report> {
    if !(2..=64).contains(&rounds) || !rounds.is_multiple_of(2) {
        return Err(ErrorKind::Malformed.because("the rounds must be even, from 2 to 64"));
    }
    if folder.symlink_metadata().is_ok() {
        let message = format!("{} is there already; give a new folder", folder.display());
        return Err(ErrorKind::Malformed.because(message));
    }
    let clock = SystemClock::new()?;
    let mut run = Run {
        folder,
        clock,
        revision: 0,
        timings: Timings::default(),
        report: Report { identities: MAX_IDENTITIES, rounds, ..Report::default() },
    };
    let keys: Vec<SecretKey> = (0..MAX_IDENTITIES).map(synthetic_key).collect();

    let mut store = FileStore::open(folder, clock)?;
    for round in 0..usize::from(rounds) {
        let expected = run.write_round(&store, &keys, round)?;
        drop(store);
        store = run.timings.measure("reopening", || FileStore::open(folder, clock))?;
        run.check_store_is_full(&store)?;
        for (key, expected) in keys.iter().zip(&expected) {
            let stored = run.timings.measure("read", || store.get(&key.public()))?;
            check(stored == *expected.envelope(), "a record differs after reopening")?;
        }
    }
    Ok(Report { operations: run.timings.into_latencies(), ..run.report })
}

/// What a synthetic publisher writes.
#[derive(Clone, Copy)]
enum Write {
    SmallRecord,
    LargeRecord,
    Delete,
}

impl Write {
    fn name(self) -> &'static str {
        match self {
            Self::SmallRecord => "small record",
            Self::LargeRecord => "large record",
            Self::Delete => "delete",
        }
    }
}

struct Run<'a> {
    folder: &'a Path,
    clock: SystemClock,
    /// All keys take their revisions from this one counter.
    revision: u64,
    timings: Timings,
    report: Report,
}

impl Run<'_> {
    /// Writes a record for every key, and then deletes and rewrites half of them. Returns what each
    /// key wrote last.
    fn write_round(
        &mut self,
        store: &FileStore,
        keys: &[SecretKey],
        round: usize,
    ) -> Result<Vec<Mutation>> {
        let mut last_writes = Vec::new();
        for (number, key) in keys.iter().enumerate() {
            let is_small = (number + round).is_multiple_of(2);
            let write = if is_small { Write::SmallRecord } else { Write::LargeRecord };
            last_writes.push(self.write(store, key, write)?);
        }

        let every_other_key = (round % 2..keys.len()).step_by(2);
        for number in every_other_key.clone() {
            self.write(store, &keys[number], Write::Delete)?;
        }
        self.timings.measure("collection pass", || store.collect_expired())?;
        self.check_store_is_full(store)?;

        for number in every_other_key {
            let key = &keys[number];
            let is_gone =
                store.get(&key.public()).is_err_and(|error| error.kind() == ErrorKind::NotFound);
            check(is_gone, "a deleted record is there")?;
            last_writes[number] = self.write(store, key, Write::SmallRecord)?;
        }
        Ok(last_writes)
    }

    fn sign(&mut self, key: &SecretKey, write: Write) -> Result<Mutation> {
        self.revision += 1;
        let revision = self.revision;
        let issued_at = self.clock.now().wall;
        let lasting = |seconds| Stamp { revision, issued_at, expires_at: issued_at + seconds };
        let record =
            |endpoint| Mutation::record(key, lasting(Stamp::MAX_RECORD_SECONDS), &endpoint);
        match write {
            Write::SmallRecord => record(small_endpoint()),
            Write::LargeRecord => record(large_endpoint()),
            Write::Delete => Mutation::delete(key, lasting(Stamp::MAX_DELETE_SECONDS)),
        }
    }

    fn write(&mut self, store: &FileStore, key: &SecretKey, write: Write) -> Result<Mutation> {
        let mutation = self.sign(key, write)?;
        let accepted = self.timings.measure(write.name(), || store.apply(&mutation))?;
        check(accepted == Accepted::New, "a new revision was taken for a retry")?;

        let database = self.folder.join("records.redb");
        let metadata = database.metadata().map_err(|error| ErrorKind::Storage.because(error))?;
        let payload_bytes = mutation.envelope().payload().len();
        let report = &mut self.report;
        report.logical_bytes = report.logical_bytes.max(metadata.len());
        report.allocated_bytes = report.allocated_bytes.max(metadata.blocks() * 512);
        report.large_payload_bytes = report.large_payload_bytes.max(payload_bytes);
        Ok(mutation)
    }

    /// Checks that one more identity is refused, and that the refusal is not charged to a budget.
    fn check_store_is_full(&mut self, store: &FileStore) -> Result<()> {
        let one_more = self.sign(&synthetic_key(MAX_IDENTITIES), Write::SmallRecord)?;
        let mut is_charged = false;
        let outcome = store.apply_admitted(&one_more, &mut |_is_known| {
            is_charged = true;
            false
        });
        let is_refused = outcome.is_err_and(|error| error.kind() == ErrorKind::Busy)
            && store.gauges().identities() == MAX_IDENTITIES;
        check(is_refused && !is_charged, "one identity too many was not refused for free")
    }
}

fn check(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(ErrorKind::Storage.because(otherwise)) }
}

fn synthetic_key(number: usize) -> SecretKey {
    let seed = blake3::hash(format!("synthetic publisher {number}").as_bytes());
    SecretKey::from_seed(seed.into())
}

/// IPv6 addresses and high ports take the most bytes in a record.
fn synthetic_address(number: u16) -> SocketAddr {
    let ip = Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1);
    SocketAddr::new(ip.into(), u16::MAX - number)
}

fn small_endpoint() -> Endpoint {
    Endpoint::new().address(synthetic_address(0)).service(Service::Sync)
}

/// Returns an endpoint whose lists are all full.
fn large_endpoint() -> Endpoint {
    let mut endpoint = Endpoint::new();
    for number in 0..Endpoint::MAX_ADDRESSES as u16 {
        endpoint = endpoint.address(synthetic_address(number));
    }
    let label_bytes = Endpoint::MAX_RELAY_BYTES - "https://.example".len();
    for number in 0..Endpoint::MAX_RELAYS {
        endpoint = endpoint.relay(format!("https://{number:a>label_bytes$}.example"));
    }
    for service in Service::ALL {
        endpoint = endpoint.service(service);
    }
    endpoint
}
