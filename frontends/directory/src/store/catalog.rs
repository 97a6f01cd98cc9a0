//! The rules that both stores follow. All rows are held in memory, and change only after the
//! journal has committed the change.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Bound;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use super::row::{Lease, RevisionFloor, Row};
use super::{Accepted, Gauges, MAX_IDENTITIES, RecordStore};
use crate::clock::now_not_before;
use crate::error::storage;
use crate::{Clock, Envelope, ErrorKind, Mutation, PublicKey, Result, Time};

const ROWS_PER_COLLECTION_PASS: usize = 64;

pub(super) type Rows = BTreeMap<PublicKey, Row>;

/// Makes the changes to a store durable.
pub trait Journal: Send + 'static {
    fn commit(&mut self, rows: &[Row], totals: Totals) -> Result<()>;
}

/// The counts of a store after a commit. The order of the fields is part of the stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Totals {
    identities: usize,
    records: usize,
    /// The latest time that the wall clock has shown.
    pub(super) wall_floor: u64,
}

impl Totals {
    pub(super) fn of(rows: &Rows, wall_floor: u64) -> Self {
        Self {
            identities: rows.len(),
            records: rows.values().filter(|row| row.has_record()).count(),
            wall_floor,
        }
    }
}

/// Everything that a store holds.
#[derive(Default)]
pub(super) struct Contents {
    pub(super) rows: Rows,
    pub(super) totals: Totals,
}

/// The journal of a memory store, which keeps nothing.
#[derive(Debug)]
pub struct NoJournal;

impl Journal for NoJournal {
    fn commit(&mut self, _: &[Row], _: Totals) -> Result<()> {
        Ok(())
    }
}

/// The type behind [`MemoryStore`](crate::MemoryStore) and [`FileStore`](crate::FileStore), which
/// differ only in whether they write changes to disk.
pub struct Catalog<J> {
    clock: Box<dyn Clock>,
    capacity: usize,
    gauges: Arc<Gauges>,
    state: Mutex<State<J>>,
}

struct State<J> {
    journal: J,
    rows: Rows,
    /// The wall floor in here rises with every call, and is written with every commit.
    totals: Totals,
    /// The next collection pass starts after this key, or at the first key if there is none.
    last_collected: Option<PublicKey>,
}

impl Catalog<NoJournal> {
    /// Creates an empty store.
    pub fn new(clock: impl Clock) -> Self {
        Self::with_capacity(clock, MAX_IDENTITIES)
    }

    /// Creates an empty store with room for `identities` keys, or [`MAX_IDENTITIES`] if that is
    /// less.
    pub fn with_capacity(clock: impl Clock, identities: usize) -> Self {
        Self::with_journal(NoJournal, Contents::default(), clock, identities)
    }
}

impl<J: Journal> Catalog<J> {
    pub(super) fn with_journal(
        journal: J,
        contents: Contents,
        clock: impl Clock,
        capacity: usize,
    ) -> Self {
        let Contents { rows, totals } = contents;
        let gauges = Gauges {
            identities: totals.identities.into(),
            records: totals.records.into(),
            ..Gauges::default()
        };
        Self {
            clock: Box::new(clock),
            capacity: capacity.min(MAX_IDENTITIES),
            gauges: Arc::new(gauges),
            state: Mutex::new(State { journal, rows, totals, last_collected: None }),
        }
    }

    /// Locks the store and reads the clock. The clock is read under the lock, so that no call acts
    /// on an earlier time than the call before it.
    fn lock(&self) -> Result<(MutexGuard<'_, State<J>>, Time)> {
        let mut state = match self.state.lock() {
            Ok(state) if !self.gauges.has_failed.load(Relaxed) => state,
            _ => return Err(storage("the store has failed, and must be opened again")),
        };
        let now = now_not_before(&*self.clock, &mut state.totals.wall_floor)?;
        Ok((state, now))
    }

    /// Writes `rows` to the journal, and then to memory.
    fn commit(&self, state: &mut State<J>, rows: Vec<Row>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut totals = state.totals;
        for row in &rows {
            match state.rows.get(&row.floor.key) {
                None => totals.identities += 1,
                Some(old) if old.has_record() => totals.records -= 1,
                Some(_) => {}
            }
            if row.has_record() {
                totals.records += 1;
            }
        }

        self.gauges.is_busy.store(true, Relaxed);
        let committed = state.journal.commit(&rows, totals);
        self.gauges.has_failed.store(committed.is_err(), Relaxed);
        self.gauges.is_busy.store(false, Relaxed);
        committed?;

        let retired = rows.iter().filter(|row| row.lease.is_none()).count();
        self.gauges.identities.store(totals.identities, Relaxed);
        self.gauges.records.store(totals.records, Relaxed);
        self.gauges.retired.fetch_add(retired, Relaxed);
        for row in rows {
            state.rows.insert(row.floor.key, row);
        }
        state.totals = totals;
        Ok(())
    }

    /// Returns the last mutation of `key`, if its lease still holds. A lease that is over is
    /// retired durably first, so that setting the clock back cannot revive it.
    fn live_mutation<'s>(
        &self,
        state: &'s mut State<J>,
        key: &PublicKey,
        now: Time,
    ) -> Result<Option<&'s Mutation>> {
        if let Some(retired) = state.rows.get(key).and_then(|row| row.retired_at(now)) {
            self.commit(state, vec![retired])?;
        }
        let lease = state.rows.get(key).and_then(|row| row.lease.as_ref());
        Ok(lease.map(|lease| &lease.mutation))
    }
}

impl<J: Journal> RecordStore for Catalog<J> {
    fn apply_admitted(
        &self,
        mutation: &Mutation,
        admit: &mut dyn FnMut(bool) -> bool,
    ) -> Result<Accepted> {
        let stamp = mutation.verify()?;
        let revision = stamp.revision;
        let floor = RevisionFloor::of(mutation, stamp)?;
        let (mut state, now) = self.lock()?;
        let stored_floor = state.rows.get(&floor.key).map(|row| row.floor);

        let is_exact_retry = stored_floor == Some(floor);
        if is_exact_retry {
            if self.live_mutation(&mut state, &floor.key, now)?.is_none() {
                let message = format!("the lease of revision {revision} is over");
                return Err(ErrorKind::Expired.because(message));
            }
            return Ok(Accepted::Again);
        }

        stamp.check_at(now.wall)?;
        if stored_floor.is_some_and(|stored| stored.revision >= revision) {
            let message = format!("revision {revision} is not above the one stored");
            return Err(ErrorKind::Stale.because(message));
        }
        let is_known = stored_floor.is_some();
        if !is_known && state.rows.len() >= self.capacity {
            return Err(ErrorKind::Busy.because("there is no room for another identity"));
        }
        if !admit(is_known) {
            return Err(ErrorKind::Busy.because("the budget of writes is used up"));
        }

        let lease = Lease::new(mutation.clone(), stamp.expires_at, now);
        self.commit(&mut state, vec![Row { floor, lease: Some(lease) }])?;
        Ok(Accepted::New)
    }

    fn get(&self, key: &PublicKey) -> Result<Envelope> {
        let (mut state, now) = self.lock()?;
        let last_was_record = state.rows.get(key).is_some_and(|row| !row.floor.is_delete);
        match self.live_mutation(&mut state, key, now)? {
            Some(Mutation::Record(envelope)) => Ok(envelope.clone()),
            _ if last_was_record => Err(ErrorKind::Expired.because("its record has expired")),
            _ => Err(ErrorKind::NotFound.because("it has no record")),
        }
    }

    fn collect_expired(&self) -> Result<usize> {
        let (mut state, now) = self.lock()?;
        let start = state.last_collected.map_or(Bound::Unbounded, Bound::Excluded);
        let remaining = state.rows.range((start, Bound::Unbounded)).map(|(_, row)| row);
        let visited: Vec<&Row> = remaining.take(ROWS_PER_COLLECTION_PASS).collect();
        let retired: Vec<Row> = visited.iter().filter_map(|row| row.retired_at(now)).collect();
        // A short pass has reached the last row, so the next one starts from the first.
        state.last_collected = visited.get(ROWS_PER_COLLECTION_PASS - 1).map(|row| row.floor.key);

        let count = retired.len();
        self.commit(&mut state, retired)?;
        Ok(count)
    }

    fn gauges(&self) -> Arc<Gauges> {
        self.gauges.clone()
    }
}

impl<J> Drop for Catalog<J> {
    fn drop(&mut self) {
        self.gauges.is_released.store(true, Relaxed);
    }
}

impl<J> fmt::Debug for Catalog<J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Catalog").field("gauges", &self.gauges).finish_non_exhaustive()
    }
}
