//! What a store keeps for each key. The order of the fields in these types is part of the stored
//! format.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{ensure, malformed};
use crate::{Mutation, PublicKey, Result, Stamp, Time};

/// What is remembered of one key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub(super) floor: RevisionFloor,
    /// This is `None` once the lease has been retired.
    pub(super) lease: Option<Lease>,
}

/// A key's highest revision, which is kept for ever. It is enough to tell an exact retry from a
/// replay, but has no signature and so proves nothing to anyone else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RevisionFloor {
    pub(super) key: PublicKey,
    pub(super) revision: u64,
    pub(super) is_delete: bool,
    digest: [u8; 32],
}

/// A mutation, and how long the store serves it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lease {
    pub(super) mutation: Mutation,
    accepted_at: u64,
    expires_at: u64,
    boot: u128,
    /// The expiry by the continuous clock, which setting the wall clock cannot postpone.
    deadline: Duration,
}

impl RevisionFloor {
    pub(super) fn of(mutation: &Mutation, stamp: Stamp) -> Result<Self> {
        let bytes = postcard::to_stdvec(mutation).map_err(malformed)?;
        let digest = blake3::hash(&bytes).into();
        let key = mutation.envelope().key();
        let is_delete = matches!(mutation, Mutation::Delete(_));
        Ok(Self { key, revision: stamp.revision, is_delete, digest })
    }
}

impl Lease {
    pub(super) fn new(mutation: Mutation, expires_at: u64, now: Time) -> Self {
        let remaining = Duration::from_secs(expires_at - now.wall);
        let deadline = now.continuous.saturating_add(remaining);
        Self { mutation, accepted_at: now.wall, expires_at, boot: now.boot, deadline }
    }
}

impl Row {
    pub(super) fn has_record(&self) -> bool {
        self.lease.is_some() && !self.floor.is_delete
    }

    /// Returns the row without its lease, if it has a lease that is over at `now`.
    pub(super) fn retired_at(&self, now: Time) -> Option<Self> {
        let lease = self.lease.as_ref()?;
        let holds = lease.boot == now.boot
            && now.continuous < lease.deadline
            && now.wall < lease.expires_at;
        (!holds).then_some(Self { floor: self.floor, lease: None })
    }

    /// Checks a row that has been read from a store whose clock has shown `wall_floor`.
    pub(super) fn check(&self, wall_floor: u64) -> Result<()> {
        let Some(Lease { mutation, accepted_at, expires_at, .. }) = &self.lease else {
            return ensure(self.floor.revision > 0, "its revision is 0");
        };
        let stamp = mutation.verify()?;
        stamp.check_at(*accepted_at)?;
        let agrees = RevisionFloor::of(mutation, stamp)? == self.floor
            && *expires_at == stamp.expires_at
            && *accepted_at <= wall_floor;
        ensure(agrees, "it disagrees with what was signed")
    }
}
