//! Gives out a publisher's revisions, and keeps them on disk.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::now_not_before;
use crate::error::{ensure, storage};
use crate::faults::Faults;
use crate::folder::Folder;
use crate::{Clock, Endpoint, Mutation, PublicKey, Result, SecretKey, Stamp};

const LOCK_FILE: &str = "publisher.lock";
const STATE_FILE: &str = "publisher.json";

/// Signs one key's mutations, and never gives two of them the same revision. Each mutation is on
/// disk before it is returned.
///
/// Every call fails with [`ClockBehind`](crate::ErrorKind::ClockBehind) while the clock is behind a
/// time that it has shown before. After a failed write, every call fails with
/// [`Storage`](crate::ErrorKind::Storage) until the issuer is opened again.
pub struct Issuer {
    key: SecretKey,
    clock: Box<dyn Clock>,
    folder: Option<Folder>,
    state: IssuerState,
    has_failed: bool,
}

/// The names and the order of these fields are part of the stored format.
#[derive(Clone, Serialize, Deserialize)]
struct IssuerState {
    key: PublicKey,
    revision: u64,
    /// The latest time that the wall clock has shown.
    wall_floor: u64,
    /// The last mutation that was issued.
    pending: Option<Mutation>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StateFile {
    checksum: String,
    state: IssuerState,
}

impl IssuerState {
    fn checksum(&self) -> Result<String> {
        let bytes = postcard::to_stdvec(self).map_err(storage)?;
        Ok(blake3::hash(&bytes).to_string())
    }

    fn write(&self, folder: &Folder) -> Result<()> {
        let file = StateFile { checksum: self.checksum()?, state: self.clone() };
        let json = serde_json::to_vec(&file).map_err(storage)?;
        folder.replace(STATE_FILE, &json)
    }

    fn read(folder: &Folder, key: PublicKey) -> Result<Self> {
        let json = folder.read(STATE_FILE)?;
        let StateFile { checksum, state } =
            serde_json::from_slice(&json).map_err(|error| storage(error).context(STATE_FILE))?;
        let is_revision_signed = match &state.pending {
            Some(mutation) => mutation.verify().is_ok_and(|stamp| stamp.revision == state.revision),
            None => state.revision == 0,
        };
        let is_intact = checksum == state.checksum()? && is_revision_signed;
        ensure(is_intact, format_args!("{STATE_FILE} is damaged"))?;
        ensure(state.key == key, format_args!("it is of the key {}", state.key))?;
        Ok(state)
    }
}

impl Issuer {
    /// Opens the issuer's state in `folder`, or creates it if there is none. The secret key is not
    /// written there.
    ///
    /// Never run two copies of one state, since they would give out the same revisions.
    ///
    /// # Errors
    ///
    /// Fails with [`Storage`](crate::ErrorKind::Storage) if another process has the folder open, or
    /// if the state belongs to another key, is incomplete or is damaged. The revisions never start
    /// again from 1 instead.
    pub fn open(key: SecretKey, folder: impl AsRef<Path>, clock: impl Clock) -> Result<Self> {
        Self::open_with(key, folder.as_ref(), clock, Faults::default())
    }

    fn open_with(key: SecretKey, path: &Path, clock: impl Clock, faults: Faults) -> Result<Self> {
        let mut issuer = Self::in_memory(key, clock);
        issuer.load(path, faults).map_err(|error| storage(error).context(path.display()))?;
        Ok(issuer)
    }

    fn load(&mut self, path: &Path, faults: Faults) -> Result<()> {
        let mut folder = Folder::open(path, LOCK_FILE, &[STATE_FILE], faults)?;
        if !folder.is_ready {
            self.state.write(&folder)?;
            folder.mark_ready()?;
        }
        self.state = IssuerState::read(&folder, self.key.public())?;
        self.folder = Some(folder);
        Ok(())
    }

    /// Creates an issuer for tests, which stores nothing and so starts at revision 1 each time.
    pub fn in_memory(key: SecretKey, clock: impl Clock) -> Self {
        let state = IssuerState { key: key.public(), revision: 0, wall_floor: 0, pending: None };
        Self { key, clock: Box::new(clock), folder: None, state, has_failed: false }
    }

    /// Returns the revision of the last mutation, or 0 if there has been none.
    pub fn revision(&self) -> u64 {
        self.state.revision
    }

    /// Returns a record of `endpoint` that lives for `life`.
    ///
    /// The last record is returned again if it says the same and is still in the first third of its
    /// life. Otherwise a new one is signed, with the next revision.
    ///
    /// # Errors
    ///
    /// Fails as [`Mutation::record`] does.
    pub fn record(&mut self, endpoint: &Endpoint, life: Duration) -> Result<Mutation> {
        let now = self.now()?;
        if let Some(pending @ Mutation::Record(envelope)) = &self.state.pending {
            let last = envelope.to_record()?;
            let last_life = last.stamp.expires_at - last.stamp.issued_at;
            let is_same = last.endpoint == *endpoint && last_life == life.as_secs();
            let age = now - last.stamp.issued_at;
            if is_same && age * 3 < life.as_secs() {
                return Ok(pending.clone());
            }
        }
        self.successor(endpoint, life)
    }

    /// Signs a record with the next revision, even if the last one is still fresh.
    ///
    /// # Errors
    ///
    /// Fails as [`Mutation::record`] does.
    pub fn successor(&mut self, endpoint: &Endpoint, life: Duration) -> Result<Mutation> {
        self.issue(life.as_secs(), |key, stamp| Mutation::record(key, stamp, endpoint))
    }

    /// Signs a delete with the next revision.
    ///
    /// # Errors
    ///
    /// Fails only as [every call](Self) can.
    pub fn delete(&mut self) -> Result<Mutation> {
        self.issue(Stamp::MAX_DELETE_SECONDS, Mutation::delete)
    }

    fn now(&mut self) -> Result<u64> {
        if self.has_failed {
            return Err(storage("the issuer has failed, and must be opened again"));
        }
        let now = now_not_before(&*self.clock, &mut self.state.wall_floor)?;
        Ok(now.wall)
    }

    fn issue(
        &mut self,
        seconds: u64,
        sign: impl FnOnce(&SecretKey, Stamp) -> Result<Mutation>,
    ) -> Result<Mutation> {
        let issued_at = self.now()?;
        let Some(revision) = self.state.revision.checked_add(1) else {
            return Err(storage("the revisions are used up"));
        };
        let expires_at = issued_at.saturating_add(seconds);
        let mutation = sign(&self.key, Stamp { revision, issued_at, expires_at })?;

        self.state.revision = revision;
        self.state.pending = Some(mutation.clone());
        if let Some(folder) = &self.folder
            && let Err(error) = self.state.write(folder)
        {
            self.has_failed = true;
            return Err(error);
        }
        Ok(mutation)
    }
}

impl fmt::Debug for Issuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Issuer")
            .field("key", &self.state.key)
            .field("revision", &self.state.revision)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn a_kill_at_any_step_gives_no_revision_twice() {
        let key = SecretKey::from_seed([1; 32]);
        let clock = || crate::Time { wall: 100, boot: 1, continuous: Duration::ZERO };
        for fatal in 0..17 {
            let folder = tempfile::tempdir().unwrap();
            let steps = AtomicUsize::new(0);
            let fault = move || {
                if steps.fetch_add(1, SeqCst) < fatal {
                    Ok(())
                } else {
                    Err(std::io::Error::other("a synthetic kill"))
                }
            };
            let mut handed_out = 0;
            if let Ok(mut issuer) =
                Issuer::open_with(key.clone(), folder.path(), clock, Faults::new(fault))
            {
                handed_out = std::iter::from_fn(|| issuer.delete().ok()).count() as u64;
                let error = issuer.record(&Endpoint::new(), Duration::from_secs(9)).unwrap_err();
                assert!(error.to_string().contains("opened again"));
            }
            // Opening takes eight steps, and each mutation takes four.
            assert_eq!(handed_out, (fatal as u64).saturating_sub(8) / 4);
            let next = Issuer::open(key.clone(), folder.path(), clock).unwrap().delete().unwrap();
            assert!(next.verify().unwrap().revision > handed_out);
        }
    }
}
