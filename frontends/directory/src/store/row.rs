use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{ensure, malformed};
use crate::{Mutation, PublicKey, Result, Stamp, Time};

/// What is remembered of one key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub(super) floor: Floor,
    /// Absent once it is retired.
    pub(super) lease: Option<Lease>,
}

/// Enough to tell an exact retry from a replay. It is no proof to anyone else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Floor {
    pub(super) key: PublicKey,
    pub(super) revision: u64,
    pub(super) is_delete: bool,
    digest: [u8; 32],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lease {
    pub(super) mutation: Mutation,
    accepted_at: u64,
    expires_at: u64,
    boot: u128,
    /// By the continuous clock, which no setting of the wall clock can put off.
    deadline: Duration,
}

impl Floor {
    pub(super) fn of(mutation: &Mutation, stamp: Stamp) -> Result<Self> {
        let digest = blake3::hash(&postcard::to_stdvec(mutation).map_err(malformed)?).into();
        let key = mutation.envelope().key();
        let is_delete = matches!(mutation, Mutation::Delete(_));
        Ok(Self { key, revision: stamp.revision, is_delete, digest })
    }
}

impl Lease {
    pub(super) fn new(mutation: Mutation, Stamp { expires_at, .. }: Stamp, now: Time) -> Self {
        let deadline = now.continuous.saturating_add(Duration::from_secs(expires_at - now.wall));
        Self { mutation, accepted_at: now.wall, expires_at, boot: now.boot, deadline }
    }
}

impl Row {
    pub(super) fn has_record(&self) -> bool {
        self.lease.is_some() && !self.floor.is_delete
    }

    /// The row without its lease, if it has one that is over.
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
        let agrees = Floor::of(mutation, stamp)? == self.floor
            && *expires_at == stamp.expires_at
            && *accepted_at <= wall_floor;
        ensure(agrees, "it disagrees with what was signed")
    }
}
