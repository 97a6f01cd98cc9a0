use std::fmt;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::not_before;
use crate::error::{ensure, storage};
use crate::folder::{Faults, Folder};
use crate::{Clock, Endpoint, Mutation, PublicKey, Result, SecretKey, Stamp};

const LOCK: &str = "publisher.lock";
const STATE: &str = "publisher.json";

/// Signs one key's mutations, and never gives two the same revision. Each is on disk before it is handed out.
///
/// Every call fails with [`ClockBehind`](crate::ErrorKind::ClockBehind) while the clock is below a time that it
/// has shown, and with [`Storage`](crate::ErrorKind::Storage) from a failed write until it is opened again.
pub struct Issuer {
    key: SecretKey,
    clock: Box<dyn Clock>,
    folder: Option<Folder>,
    issued: Issued,
    has_failed: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Issued {
    key: PublicKey,
    revision: u64,
    wall_floor: u64,
    pending: Option<Mutation>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    checksum: String,
    state: Issued,
}

impl Issued {
    fn checksum(&self) -> Result<String> {
        Ok(blake3::hash(&postcard::to_stdvec(self).map_err(storage)?).to_string())
    }

    fn write(&self, folder: &Folder) -> Result<()> {
        let document = Document { checksum: self.checksum()?, state: self.clone() };
        folder.replace(STATE, &serde_json::to_vec(&document).map_err(storage)?)
    }

    fn read(folder: &Folder, key: PublicKey) -> Result<Self> {
        let Document { checksum, state } = serde_json::from_slice(&folder.read(STATE)?)
            .map_err(|error| storage(error).context(STATE))?;
        let revision =
            state.pending.as_ref().map_or(Ok(0), |it| it.verify().map(|stamp| stamp.revision));
        ensure(
            checksum == state.checksum()? && revision == Ok(state.revision),
            format_args!("{STATE} is damaged"),
        )?;
        ensure(state.key == key, format_args!("it is of the key {}", state.key)).map(|()| state)
    }
}

impl Issuer {
    /// Opens its state in `folder`, or makes it where there is nothing. The secret is not written there. Two
    /// copies of one state must never run.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if another process has it, or it is of another key, incomplete or
    /// damaged. The revision never starts again.
    pub fn open(key: SecretKey, folder: impl AsRef<Path>, clock: impl Clock) -> Result<Self> {
        Self::open_with(key, folder.as_ref(), clock, Faults::default())
    }

    fn open_with(key: SecretKey, path: &Path, clock: impl Clock, faults: Faults) -> Result<Self> {
        let mut issuer = Self::in_memory(key, clock);
        let open = || {
            let mut folder = Folder::open(path, LOCK, &[STATE], faults)?;
            if !folder.is_ready {
                issuer.issued.write(&folder).and_then(|()| folder.mark_ready())?;
            }
            Ok((Issued::read(&folder, issuer.key.public())?, Some(folder)))
        };
        (issuer.issued, issuer.folder) =
            open().map_err(|error: crate::Error| storage(error).context(path.display()))?;
        Ok(issuer)
    }

    /// One that starts at revision 1 each time, for tests.
    pub fn in_memory(key: SecretKey, clock: impl Clock) -> Self {
        let issued = Issued { key: key.public(), revision: 0, wall_floor: 0, pending: None };
        Self { key, clock: Box::new(clock), folder: None, issued, has_failed: false }
    }

    /// The revision of the last mutation, or 0.
    pub fn revision(&self) -> u64 {
        self.issued.revision
    }

    /// A record of `endpoint` that lives for `life`: the very last one, if that says the same and is in the
    /// first third of its life.
    ///
    /// # Errors
    ///
    /// As [`Mutation::record`].
    pub fn record(&mut self, endpoint: &Endpoint, life: Duration) -> Result<Mutation> {
        let now = self.now()?;
        if let Some(pending @ Mutation::Record(envelope)) = &self.issued.pending {
            let crate::Record { stamp, endpoint: said } = envelope.to_record()?;
            let is_young = (now - stamp.issued_at) * 3 < life.as_secs();
            if is_young && said == *endpoint && stamp.expires_at - stamp.issued_at == life.as_secs()
            {
                return Ok(pending.clone());
            }
        }
        self.successor(endpoint, life)
    }

    /// A record with the next revision.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn successor(&mut self, endpoint: &Endpoint, life: Duration) -> Result<Mutation> {
        self.issue(life.as_secs(), |key, stamp| Mutation::record(key, stamp, endpoint))
    }

    /// A delete with the next revision.
    ///
    /// # Errors
    ///
    /// Only those of every call.
    pub fn delete(&mut self) -> Result<Mutation> {
        self.issue(Stamp::MAX_DELETE_SECONDS, Mutation::delete)
    }

    fn now(&mut self) -> Result<u64> {
        if self.has_failed {
            return Err(storage("the issuer has failed, and must be opened again"));
        }
        Ok(not_before(&*self.clock, &mut self.issued.wall_floor)?.wall)
    }

    fn issue(
        &mut self,
        seconds: u64,
        sign: impl FnOnce(&SecretKey, Stamp) -> Result<Mutation>,
    ) -> Result<Mutation> {
        let issued_at = self.now()?;
        let revision = self.issued.revision.checked_add(1);
        let revision = revision.ok_or_else(|| storage("the revisions are used up"))?;
        let mutation = sign(
            &self.key,
            Stamp { revision, issued_at, expires_at: issued_at.saturating_add(seconds) },
        )?;
        (self.issued.revision, self.issued.pending) = (revision, Some(mutation.clone()));
        let written = self.folder.iter().try_for_each(|folder| self.issued.write(folder));
        self.has_failed = written.is_err();
        written.map(|()| mutation)
    }
}

impl fmt::Debug for Issuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Issuer")
            .field("key", &self.issued.key)
            .field("revision", &self.issued.revision)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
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
                Issuer::open_with(key.clone(), folder.path(), clock, Faults(Some(Arc::new(fault))))
            {
                handed_out = std::iter::from_fn(|| issuer.delete().ok()).count() as u64;
                assert!(
                    issuer
                        .record(&Endpoint::new(), Duration::from_secs(9))
                        .unwrap_err()
                        .to_string()
                        .contains("opened again")
                );
            }
            assert_eq!(handed_out, (fatal as u64).saturating_sub(8) / 4);
            let next = Issuer::open(key.clone(), folder.path(), clock).unwrap().delete().unwrap();
            assert!(next.verify().unwrap().revision > handed_out);
        }
    }
}
