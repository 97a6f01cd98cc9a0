//! The journal of a file store: a redb database, and an anchor file that records how many commits
//! the database must hold. The anchor reveals a database that was restored from an older copy.

use std::path::Path;

use redb::{ReadableDatabase, ReadableTable, TableDefinition};
use serde::{Deserialize, Serialize};

use super::backend::BoundedFile;
use super::catalog::{Catalog, Contents, Journal, Rows, Totals};
use super::row::Row;
use super::{MAX_IDENTITIES, checksum};
use crate::error::{ensure, storage};
use crate::faults::Faults;
use crate::folder::{Folder, LockedFile};
use crate::key::random;
use crate::{Clock, Result};

const LOCK: &str = "records.lock";
const DATABASE: &str = "records.redb";
const ANCHOR: &str = "records.anchor";
const ROWS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("dpk-records-v1");
const METADATA: TableDefinition<(), &[u8]> = TableDefinition::new("dpk-metadata-v1");
const CACHE_BYTES: usize = 16 << 20;
const MAX_ROW_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub struct Database {
    // Fields are dropped in order, so the database is closed before the folder is unlocked.
    redb: redb::Database,
    folder: Folder,
    anchor: Anchor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Anchor {
    /// A random id, which ties the anchor to its database.
    database: [u8; 16],
    /// The number of commits to the database.
    generation: u64,
}

/// The one value in the table [`METADATA`]. The order of the fields is part of the stored format.
#[derive(Serialize, Deserialize)]
struct Metadata {
    anchor: Anchor,
    totals: Totals,
}

impl Catalog<Database> {
    /// Opens the store in `folder` and checks all of it, or creates a store if there is none.
    ///
    /// # Errors
    ///
    /// Fails with [`Storage`](crate::ErrorKind::Storage) if another process has the folder open, if
    /// a file is missing, damaged, unknown or a link, or if the database is older than its anchor
    /// file says. It never starts afresh instead.
    pub fn open(folder: impl AsRef<Path>, clock: impl Clock) -> Result<Self> {
        Self::open_with(folder.as_ref(), clock, Faults::default())
    }

    fn open_with(path: &Path, clock: impl Clock, faults: Faults) -> Result<Self> {
        let (database, contents) = Folder::open(path, LOCK, &[DATABASE, ANCHOR], faults)
            .and_then(Database::open_or_create)
            .map_err(|error| storage(error).context(path.display()))?;
        Ok(Self::with_journal(database, contents, clock, MAX_IDENTITIES))
    }
}

impl Database {
    fn open_or_create(folder: Folder) -> Result<(Self, Contents)> {
        if folder.is_ready {
            Self::open(folder)
        } else {
            Ok((Self::create(folder)?, Contents::default()))
        }
    }

    fn create(folder: Folder) -> Result<Self> {
        let redb = open_redb(folder.file(DATABASE)?, &folder.faults)?;
        let anchor = Anchor { database: random()?, generation: 0 };
        let mut database = Self { redb, folder, anchor };
        database.commit(&[], Totals::default())?;
        database.folder.mark_ready()?;
        Ok(database)
    }

    fn open(folder: Folder) -> Result<(Self, Contents)> {
        let anchor: Anchor =
            checksum::decode(&folder.read(ANCHOR)?).map_err(|error| error.context(ANCHOR))?;
        let file = folder.file(DATABASE)?;
        // redb would take an empty file for a new database.
        let has_bytes = file.metadata().is_ok_and(|metadata| metadata.len() > 0);
        ensure(has_bytes, format_args!("{DATABASE} is empty"))?;
        let redb = open_redb(file, &folder.faults)?;

        let mut database = Self { redb, folder, anchor };
        let (committed, contents) = database.load().map_err(|error| error.context(DATABASE))?;
        database.reconcile_anchor(committed)?;
        Ok((database, contents))
    }

    /// Compares the anchor file with the anchor that the database holds from its last commit.
    fn reconcile_anchor(&mut self, committed: Anchor) -> Result<()> {
        ensure(
            committed.database == self.anchor.database,
            "the database and its anchor are of different stores",
        )?;
        match committed.generation.checked_sub(self.anchor.generation) {
            Some(0) => Ok(()),
            // The last commit was cut short before it moved the anchor, and was never acknowledged.
            Some(1) => self.move_anchor(committed),
            Some(_) => {
                Err(storage("the anchor is older than the database; restore the whole folder"))
            }
            None => Err(storage(
                "the database is behind its anchor, and could let old revisions in; restore the whole folder",
            )),
        }
    }

    /// Reads and checks every row. Returns them with the anchor of the last commit.
    fn load(&self) -> Result<(Anchor, Contents)> {
        let transaction = self.redb.begin_read().map_err(storage)?;
        let metadata_table = transaction.open_table(METADATA).map_err(storage)?;
        let Some(metadata) = metadata_table.get(()).map_err(storage)? else {
            return Err(storage("it has no metadata"));
        };
        let Metadata { anchor, totals } = checksum::decode(metadata.value())?;

        let row_table = transaction.open_table(ROWS).map_err(storage)?;
        let mut rows = Rows::new();
        for entry in row_table.iter().map_err(storage)? {
            let (key, bytes) = entry.map_err(storage)?;
            let bytes = bytes.value();
            let is_within_limits = rows.len() < MAX_IDENTITIES && bytes.len() <= MAX_ROW_BYTES;
            ensure(is_within_limits, "it is over its limits")?;
            let row: Row = checksum::decode(bytes).map_err(|error| error.context("a row"))?;
            ensure(key.value() == row.floor.key.as_bytes(), "a row is under another key")?;
            row.check(totals.wall_floor).map_err(|error| error.context(row.floor.key))?;
            rows.insert(row.floor.key, row);
        }
        let counted = Totals::of(&rows, totals.wall_floor);
        ensure(counted == totals, "its rows are not those that it counts")?;
        Ok((anchor, Contents { rows, totals }))
    }

    fn move_anchor(&mut self, anchor: Anchor) -> Result<()> {
        self.anchor = anchor;
        self.folder.replace(ANCHOR, &checksum::encode(&anchor)?)
    }
}

fn open_redb(file: LockedFile, faults: &Faults) -> Result<redb::Database> {
    redb::Database::builder()
        .set_cache_size(CACHE_BYTES)
        .set_check_integrity_on_open(true)
        .create_with_backend(BoundedFile { file, faults: faults.clone() })
        .map_err(|error| storage(error).context(DATABASE))
}

impl Journal for Database {
    fn commit(&mut self, rows: &[Row], totals: Totals) -> Result<()> {
        let anchor = Anchor { generation: self.anchor.generation + 1, ..self.anchor };
        let transaction = self.redb.begin_write().map_err(storage)?;

        let mut row_table = transaction.open_table(ROWS).map_err(storage)?;
        for row in rows {
            let key = row.floor.key.as_bytes().as_slice();
            row_table.insert(key, checksum::encode(row)?.as_slice()).map_err(storage)?;
        }
        drop(row_table);

        let metadata = checksum::encode(&Metadata { anchor, totals })?;
        let mut metadata_table = transaction.open_table(METADATA).map_err(storage)?;
        metadata_table.insert((), metadata.as_slice()).map_err(storage)?;
        drop(metadata_table);

        transaction.commit().map_err(storage)?;
        self.move_anchor(anchor)
    }
}

#[cfg(test)]
mod tests {
    use std::io;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;
    use crate::{Endpoint, ErrorKind, FileStore, Mutation, RecordStore, SecretKey, Stamp, Time};

    fn clock() -> Time {
        Time { wall: 100, boot: 1, continuous: std::time::Duration::ZERO }
    }

    /// An I/O fault is one step that fails. A kill is a step from which on every step fails.
    #[test]
    fn a_fault_or_a_kill_at_any_step_loses_no_acknowledged_write() {
        let key = SecretKey::from_seed([1; 32]);
        let stamp = |revision| Stamp { revision, issued_at: 100, expires_at: 200 };
        let history = [
            Mutation::record(&key, stamp(1), &Endpoint::new()).unwrap(),
            Mutation::delete(&key, stamp(2)).unwrap(),
            Mutation::record(&key, stamp(3), &Endpoint::new()).unwrap(),
        ];
        let mut unacknowledged_but_stored = 0;
        for is_kill in [false, true] {
            for fatal in 0.. {
                let folder = tempfile::tempdir().unwrap();
                let steps = Arc::new(AtomicUsize::new(0));
                let counter = steps.clone();
                let fault = move || match counter.fetch_add(1, SeqCst) {
                    step if step == fatal || is_kill && step > fatal => {
                        Err(io::Error::other("a synthetic fault"))
                    }
                    _ => Ok(()),
                };
                let mut acknowledged = 0;
                if let Ok(store) = FileStore::open_with(folder.path(), clock, Faults::new(fault)) {
                    acknowledged =
                        history.iter().take_while(|mutation| store.apply(mutation).is_ok()).count();
                    if acknowledged < history.len() {
                        assert_eq!(
                            store.get(&key.public()).unwrap_err().kind(),
                            ErrorKind::Storage
                        );
                        assert_eq!(store.gauges().state(), "failed");
                    }
                }

                let store = FileStore::open(folder.path(), clock)
                    .unwrap_or_else(|error| panic!("step {fatal}: {error}"));
                let outcomes = history
                    .each_ref()
                    .map(|mutation| store.apply(mutation).map_err(|error| error.kind()));
                let stored = outcomes
                    .iter()
                    .take_while(|outcome| **outcome != Ok(crate::Accepted::New))
                    .count();
                assert!(
                    (acknowledged..=acknowledged + 1).contains(&stored),
                    "step {fatal}: {outcomes:?}"
                );
                assert!(
                    outcomes[..stored.saturating_sub(1)]
                        .iter()
                        .all(|outcome| *outcome == Err(ErrorKind::Stale))
                );
                unacknowledged_but_stored += stored - acknowledged;
                if steps.load(SeqCst) <= fatal {
                    break;
                }
            }
        }
        assert!(unacknowledged_but_stored >= 2 * 3 * 4, "{unacknowledged_but_stored}");
    }
}
