//! The rules of every store. All rows are in memory, and change only once their journal has them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Bound;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use super::row::{Floor, Lease, Row};
use super::{Accepted, Gauges, MAX_IDENTITIES, RecordStore};
use crate::clock::not_before;
use crate::error::storage;
use crate::{Clock, Envelope, ErrorKind, Mutation, PublicKey, Result, Time};

const COLLECTED_A_PASS: usize = 64;

pub(super) type Rows = BTreeMap<PublicKey, Row>;

/// Makes changes last.
pub trait Journal: Send + 'static {
    fn commit(&mut self, rows: &[Row], totals: Totals) -> Result<()>;
}

/// Of a store after a commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Totals {
    identities: usize,
    records: usize,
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

#[derive(Debug)]
pub struct Volatile;

impl Journal for Volatile {
    fn commit(&mut self, _: &[Row], _: Totals) -> Result<()> {
        Ok(())
    }
}

/// A [`MemoryStore`](crate::MemoryStore) or a [`FileStore`](crate::FileStore).
pub struct Catalog<J> {
    clock: Box<dyn Clock>,
    capacity: usize,
    gauges: Arc<Gauges>,
    books: Mutex<Books<J>>,
}

struct Books<J> {
    journal: J,
    rows: Rows,
    /// Its wall floor rises with every call, and is written with every commit.
    totals: Totals,
    last_collected: Option<PublicKey>,
}

impl Catalog<Volatile> {
    /// An empty one.
    pub fn new(clock: impl Clock) -> Self {
        Self::with_capacity(clock, MAX_IDENTITIES)
    }

    /// One with room for fewer than [`MAX_IDENTITIES`].
    pub fn with_capacity(clock: impl Clock, identities: usize) -> Self {
        Self::on(Volatile, (Rows::new(), Totals::default()), clock, identities)
    }
}

impl<J: Journal> Catalog<J> {
    pub(super) fn on(
        journal: J,
        (rows, totals): (Rows, Totals),
        clock: impl Clock,
        capacity: usize,
    ) -> Self {
        let gauges = Gauges {
            identities: totals.identities.into(),
            records: totals.records.into(),
            ..Gauges::default()
        };
        let books = Books { journal, rows, totals, last_collected: None }.into();
        Self {
            clock: Box::new(clock),
            capacity: capacity.min(MAX_IDENTITIES),
            gauges: gauges.into(),
            books,
        }
    }

    /// The time is taken under the lock, so that no call acts on an earlier one than the call before.
    fn lock(&self) -> Result<(MutexGuard<'_, Books<J>>, Time)> {
        let books = self.books.lock().ok().filter(|_| !self.gauges.has_failed.load(Relaxed));
        let mut books =
            books.ok_or_else(|| storage("the store has failed, and must be opened again"))?;
        not_before(&*self.clock, &mut books.totals.wall_floor).map(|now| (books, now))
    }

    fn commit(&self, books: &mut Books<J>, rows: Vec<Row>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut totals = books.totals;
        for row in &rows {
            let old = books.rows.get(&row.floor.key);
            totals.identities += usize::from(old.is_none());
            totals.records = totals.records + usize::from(row.has_record())
                - usize::from(old.is_some_and(Row::has_record));
        }
        self.gauges.is_busy.store(true, Relaxed);
        let committed = books.journal.commit(&rows, totals);
        self.gauges.has_failed.store(committed.is_err(), Relaxed);
        self.gauges.is_busy.store(false, Relaxed);
        committed?;

        self.gauges.identities.store(totals.identities, Relaxed);
        self.gauges.records.store(totals.records, Relaxed);
        self.gauges
            .retired
            .fetch_add(rows.iter().filter(|row| row.lease.is_none()).count(), Relaxed);
        books.rows.extend(rows.into_iter().map(|row| (row.floor.key, row)));
        books.totals = totals;
        Ok(())
    }

    /// The mutation of `key` whose lease holds. One that is over must not come back with the clock.
    fn leased<'b>(
        &self,
        books: &'b mut Books<J>,
        key: &PublicKey,
        now: Time,
    ) -> Result<Option<&'b Mutation>> {
        let retired = books.rows.get(key).and_then(|row| row.retired_at(now));
        self.commit(books, Vec::from_iter(retired))?;
        Ok(books.rows.get(key).and_then(|row| Some(&row.lease.as_ref()?.mutation)))
    }
}

impl<J: Journal> RecordStore for Catalog<J> {
    fn apply_admitted(
        &self,
        mutation: &Mutation,
        admit: &mut dyn FnMut(bool) -> bool,
    ) -> Result<Accepted> {
        let stamp = mutation.verify()?;
        let floor = Floor::of(mutation, stamp)?;
        let (mut books, now) = self.lock()?;
        let known = books.rows.get(&floor.key).map(|row| row.floor);
        if known == Some(floor) {
            let over = || {
                ErrorKind::Expired
                    .because(format_args!("the lease of revision {} is over", floor.revision))
            };
            return self
                .leased(&mut books, &floor.key, now)?
                .map(|_| Accepted::Again)
                .ok_or_else(over);
        }
        stamp.check_at(now.wall)?;
        if known.is_some_and(|known| known.revision >= floor.revision) {
            return Err(ErrorKind::Stale
                .because(format_args!("revision {} is not above the one stored", floor.revision)));
        } else if known.is_none() && books.rows.len() >= self.capacity {
            return Err(ErrorKind::Busy.because("there is no room for another identity"));
        } else if !admit(known.is_some()) {
            return Err(ErrorKind::Busy.because("the budget of writes is used up"));
        }
        let row = Row { floor, lease: Some(Lease::new(mutation.clone(), stamp, now)) };
        self.commit(&mut books, vec![row]).map(|()| Accepted::New)
    }

    fn get(&self, key: &PublicKey) -> Result<Envelope> {
        let (mut books, now) = self.lock()?;
        let is_recorded = books.rows.get(key).is_some_and(|row| !row.floor.is_delete);
        match self.leased(&mut books, key, now)? {
            Some(Mutation::Record(envelope)) => Ok(envelope.clone()),
            _ if is_recorded => Err(ErrorKind::Expired.because("its record has expired")),
            _ => Err(ErrorKind::NotFound.because("it has no record")),
        }
    }

    fn collect_expired(&self) -> Result<usize> {
        let (mut books, now) = self.lock()?;
        let after = books.last_collected.map_or(Bound::Unbounded, Bound::Excluded);
        let rows = Vec::from_iter(
            books.rows.range((after, Bound::Unbounded)).map(|(_, row)| row).take(COLLECTED_A_PASS),
        );
        let retired = Vec::from_iter(rows.iter().filter_map(|row| row.retired_at(now)));
        let count = retired.len();
        books.last_collected = rows.get(COLLECTED_A_PASS - 1).map(|row| row.floor.key);
        self.commit(&mut books, retired).map(|()| count)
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
