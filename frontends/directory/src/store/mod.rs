//! Where a directory keeps each key's last mutation.

mod backend;
mod catalog;
mod file;
mod gauges;
mod row;

use std::sync::Arc;

pub use self::catalog::Catalog;
pub use self::gauges::Gauges;
use crate::{Envelope, Mutation, PublicKey, Result};

/// The most identities that a store remembers. None is ever forgotten, or its old revisions could come back.
pub const MAX_IDENTITIES: usize = 4096;
/// The most that the database's file may grow to.
pub const MAX_DATABASE_BYTES: u64 = 256 << 20;

/// A store that ends with its process.
pub type MemoryStore = Catalog<catalog::Volatile>;
/// A store in a folder.
pub type FileStore = Catalog<file::Database>;

/// How a mutation was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepted {
    /// It is a new revision, and is stored.
    New,
    /// The store has those very bytes. Nothing was written, and their lease is no longer.
    Again,
}

/// One revision sequence for each key, and a lease for its newest mutation.
///
/// Every call fails with [`ClockBehind`](crate::ErrorKind::ClockBehind) while the wall clock is below a time
/// that the store has seen, and with [`Storage`](crate::ErrorKind::Storage) from a failed write until it is
/// opened again. A write that failed may have been made.
pub trait RecordStore: Send + Sync + 'static {
    /// Verifies and stores a mutation. Only if it is a sound, fresh and higher revision for which there is room,
    /// `admit` is asked, under the store's lock, and told whether the key has any history.
    ///
    /// # Errors
    ///
    /// As [`Mutation::verify`]; [`Expired`](crate::ErrorKind::Expired), [`Stale`](crate::ErrorKind::Stale), and
    /// [`Busy`](crate::ErrorKind::Busy) if there is no room or `admit` says no.
    fn apply_admitted(
        &self,
        mutation: &Mutation,
        admit: &mut dyn FnMut(bool) -> bool,
    ) -> Result<Accepted>;

    /// The same, admitting all.
    ///
    /// # Errors
    ///
    /// The same.
    fn apply(&self, mutation: &Mutation) -> Result<Accepted> {
        self.apply_admitted(mutation, &mut |_| true)
    }

    /// The record of `key`, as it was published. One whose lease is over is retired first.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) or [`Expired`](crate::ErrorKind::Expired).
    fn get(&self, key: &PublicKey) -> Result<Envelope>;

    /// Looks at the next 64 identities, retires those whose lease is over, and gives their number.
    ///
    /// # Errors
    ///
    /// Only those of every call.
    fn collect_expired(&self) -> Result<usize>;

    /// Its figures, which can be read without its lock.
    fn gauges(&self) -> Arc<Gauges>;
}
