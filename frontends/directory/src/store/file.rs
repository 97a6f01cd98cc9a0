//! The journal in a folder: a redb database, and an anchor that says how far that must have got.

use std::path::Path;

use redb::{ReadableDatabase, ReadableTable, TableDefinition};
use serde::{Deserialize, Serialize};

use super::MAX_IDENTITIES;
use super::backend::BoundedFile;
use super::catalog::{Catalog, Journal, Rows, Totals};
use super::row::Row;
use crate::error::{ensure, storage};
use crate::folder::{Faults, Folder, seal, unseal};
use crate::key::random;
use crate::{Clock, Result};

const LOCK: &str = "records.lock";
const DATABASE: &str = "records.redb";
const ANCHOR: &str = "records.anchor";
const ROWS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("dpk-records-v1");
const METADATA: TableDefinition<(), &[u8]> = TableDefinition::new("dpk-metadata-v1");
const CACHE_BYTES: usize = 16 << 20;
const MAX_CELL_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub struct Database {
    // It is closed before the folder's lock is let go.
    redb: redb::Database,
    folder: Folder,
    anchor: Anchor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Anchor {
    database: [u8; 16],
    /// The count of its commits.
    generation: u64,
}

impl Catalog<Database> {
    /// Opens the store in `folder` and checks all of it, or makes one where there is nothing.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if another process has it, a file is missing, damaged, a link or
    /// unknown, or the database is behind its anchor. It never starts afresh instead.
    pub fn open(folder: impl AsRef<Path>, clock: impl Clock) -> Result<Self> {
        Self::open_with(folder.as_ref(), clock, Faults::default())
    }

    fn open_with(path: &Path, clock: impl Clock, faults: Faults) -> Result<Self> {
        let opened = Folder::open(path, LOCK, &[DATABASE, ANCHOR], faults).and_then(Database::open);
        let (database, rows, totals) =
            opened.map_err(|error| storage(error).context(path.display()))?;
        Ok(Self::on(database, (rows, totals), clock, MAX_IDENTITIES))
    }
}

impl Database {
    fn open(folder: Folder) -> Result<(Self, Rows, Totals)> {
        let stored = folder
            .is_ready
            .then(|| unseal(&folder.read(ANCHOR)?).map_err(|error| error.context(ANCHOR)))
            .transpose()?;
        let file = folder.file(DATABASE)?;
        let faults = folder.faults.clone();
        // redb would take an empty file for a new database.
        ensure(
            stored.is_none() || file.metadata().is_ok_and(|it| it.len() > 0),
            format_args!("{DATABASE} is empty"),
        )?;
        let mut builder = redb::Database::builder();
        let redb = builder
            .set_cache_size(CACHE_BYTES)
            .set_check_integrity_on_open(true)
            .create_with_backend(BoundedFile { file, faults });
        let redb = redb.map_err(|error| storage(error).context(DATABASE))?;

        let Some(anchor) = stored else {
            let mut database =
                Self { redb, folder, anchor: Anchor { database: random()?, generation: 0 } };
            database.commit(&[], Totals::default())?;
            return database
                .folder
                .mark_ready()
                .map(|()| (database, Rows::new(), Totals::default()));
        };
        let mut database = Self { redb, folder, anchor };
        let (found, rows, totals) = database.load().map_err(|error| error.context(DATABASE))?;
        ensure(
            found.database == anchor.database,
            "the database and its anchor are of different stores",
        )?;
        match found.generation.checked_sub(anchor.generation) {
            Some(0) => {}
            // A commit that was cut short between its two steps, and so never acknowledged.
            Some(1) => database.move_anchor(found)?,
            Some(_) => {
                return Err(storage(
                    "the anchor is older than the database; restore the whole folder",
                ));
            }
            None => {
                return Err(storage(
                    "the database is behind its anchor, and could let old revisions in; restore the whole folder",
                ));
            }
        }
        Ok((database, rows, totals))
    }

    fn load(&self) -> Result<(Anchor, Rows, Totals)> {
        let read = self.redb.begin_read().map_err(storage)?;
        let table = read.open_table(METADATA).map_err(storage)?;
        let metadata = table.get(()).map_err(storage)?;
        let (anchor, totals): (_, Totals) =
            unseal(metadata.ok_or_else(|| storage("it has no metadata"))?.value())?;
        let mut rows = Rows::new();
        for cell in read.open_table(ROWS).map_err(storage)?.iter().map_err(storage)? {
            let (key, cell) = cell.map_err(storage)?;
            ensure(
                rows.len() < MAX_IDENTITIES && cell.value().len() <= MAX_CELL_BYTES,
                "it is over its limits",
            )?;
            let row: Row = unseal(cell.value()).map_err(|error| error.context("a row"))?;
            ensure(key.value() == row.floor.key.as_bytes(), "a row is under another key")?;
            row.check(totals.wall_floor).map_err(|error| error.context(row.floor.key))?;
            rows.insert(row.floor.key, row);
        }
        ensure(
            Totals::of(&rows, totals.wall_floor) == totals,
            "its rows are not those that it counts",
        )?;
        Ok((anchor, rows, totals))
    }

    fn move_anchor(&mut self, anchor: Anchor) -> Result<()> {
        self.anchor = anchor;
        self.folder.replace(ANCHOR, &seal(&anchor)?)
    }
}

impl Journal for Database {
    fn commit(&mut self, rows: &[Row], totals: Totals) -> Result<()> {
        let anchor = Anchor { generation: self.anchor.generation + 1, ..self.anchor };
        let write = self.redb.begin_write().map_err(storage)?;
        let mut table = write.open_table(ROWS).map_err(storage)?;
        for row in rows {
            table.insert(&row.floor.key.as_bytes()[..], &*seal(row)?).map_err(storage)?;
        }
        drop(table);
        write
            .open_table(METADATA)
            .map_err(storage)?
            .insert((), &*seal(&(anchor, totals))?)
            .map_err(storage)?;
        write.commit().map_err(storage)?;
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

    /// A step that fails once is an I/O fault. If all from there on fail too, that is a kill.
    #[test]
    fn a_fault_or_a_kill_at_any_step_loses_no_acknowledged_write() {
        let key = SecretKey::from_seed([1; 32]);
        let history =
            [1, 2, 3].map(|revision| match (Stamp { revision, issued_at: 100, expires_at: 200 }) {
                stamp if revision == 2 => Mutation::delete(&key, stamp).unwrap(),
                stamp => Mutation::record(&key, stamp, &Endpoint::new()).unwrap(),
            });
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
                if let Ok(store) =
                    FileStore::open_with(folder.path(), clock, Faults(Some(Arc::new(fault))))
                {
                    acknowledged = history.iter().take_while(|it| store.apply(it).is_ok()).count();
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
                let outcomes =
                    history.each_ref().map(|it| store.apply(it).map_err(|error| error.kind()));
                let stored =
                    outcomes.iter().take_while(|it| **it != Ok(crate::Accepted::New)).count();
                assert!(
                    (acknowledged..=acknowledged + 1).contains(&stored),
                    "step {fatal}: {outcomes:?}"
                );
                assert!(
                    outcomes[..stored.saturating_sub(1)]
                        .iter()
                        .all(|it| *it == Err(ErrorKind::Stale))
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
