//! Where a directory keeps each key's last mutation.

mod backend;
mod catalog;
mod checksum;
mod file;
mod gauges;
mod row;

use std::sync::Arc;

pub use self::catalog::Catalog;
pub use self::gauges::Gauges;
use crate::{Envelope, Mutation, PublicKey, Result};

/// The most keys that a store remembers. A key is never forgotten, since its old revisions could
/// then be replayed.
pub const MAX_IDENTITIES: usize = 4096;
/// The size that a file store's database may grow to, in bytes.
pub const MAX_DATABASE_BYTES: u64 = 256 << 20;

/// A store that keeps its records in memory, and loses them when the process ends.
pub type MemoryStore = Catalog<catalog::NoJournal>;
/// A store that keeps its records durably in a folder.
pub type FileStore = Catalog<file::Database>;

/// How a mutation was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepted {
    /// The mutation is a new revision, and has been stored.
    New,
    /// The store already has exactly these bytes. Nothing was written, and the lease was not
    /// extended.
    Again,
}

/// Keeps the highest revision of each key, and holds that mutation on a lease until it expires.
///
/// Every call fails with [`ClockBehind`](crate::ErrorKind::ClockBehind) while the wall clock is
/// behind a time that the store has seen. After a failed write, every call fails with
/// [`Storage`](crate::ErrorKind::Storage) until the store is opened again. A write that failed may
/// still have been made.
pub trait RecordStore: Send + Sync + 'static {
    /// Verifies a mutation, and stores it if `admit` agrees.
    ///
    /// `admit` is called only for a valid, fresh and higher revision for which there is room. It
    /// runs under the store's lock, and is told whether the store already knows the key.
    ///
    /// # Errors
    ///
    /// Fails as [`Mutation::verify`] does, with [`Expired`](crate::ErrorKind::Expired) or
    /// [`Stale`](crate::ErrorKind::Stale), and with [`Busy`](crate::ErrorKind::Busy) if there is no
    /// room or `admit` returns `false`.
    fn apply_admitted(
        &self,
        mutation: &Mutation,
        admit: &mut dyn FnMut(bool) -> bool,
    ) -> Result<Accepted>;

    /// Verifies and stores a mutation, with no rate limit.
    ///
    /// # Errors
    ///
    /// Fails as [`apply_admitted`](Self::apply_admitted) does.
    fn apply(&self, mutation: &Mutation) -> Result<Accepted> {
        self.apply_admitted(mutation, &mut |_| true)
    }

    /// Returns the record of `key`, as it was published. If its lease is over, the lease is retired
    /// first.
    ///
    /// # Errors
    ///
    /// Fails with [`NotFound`](crate::ErrorKind::NotFound) if the key has no record, and with
    /// [`Expired`](crate::ErrorKind::Expired) if the record's lease is over.
    fn get(&self, key: &PublicKey) -> Result<Envelope>;

    /// Visits the next 64 keys, retires the leases that are over, and returns how many it retired.
    ///
    /// # Errors
    ///
    /// Fails only as [every call](Self) can.
    fn collect_expired(&self) -> Result<usize>;

    /// Returns the store's figures, which can be read without locking it.
    fn gauges(&self) -> Arc<Gauges>;
}
