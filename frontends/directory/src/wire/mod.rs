//! Records and deletes, as they are signed and sent.

mod bounded;
mod endpoint;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::bounded::at_most;
pub(crate) use self::endpoint::origin;
pub use self::endpoint::{Endpoint, Service};
use crate::error::{ensure, malformed};
use crate::{ErrorKind, PublicKey, Result, SecretKey};

const VERSION: u16 = 1;
const MAX_PAYLOAD_BYTES: usize = 8192;
const MAX_DELETE_BYTES: usize = 128;
const RECORD: &str = "rds/endpoint-record/v1";
const DELETE: &str = "rds/endpoint-delete/v1";

/// A signed payload. Its key is only a hint, until it has been [verified](Mutation::verify).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    key: PublicKey,
    #[serde(deserialize_with = "at_most::<MAX_PAYLOAD_BYTES, _, _>")]
    payload: Vec<u8>,
    #[serde(deserialize_with = "at_most::<64, _, _>")]
    signature: Vec<u8>,
}

/// What a key can do to its entry. Both take their revisions from one sequence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mutation {
    /// Say where it is.
    Record(Envelope),
    /// Say that it is nowhere.
    Delete(Envelope),
}

/// A mutation's place in its key's sequence, and its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// From 1. It has nothing to do with the time.
    pub revision: u64,
    /// In Unix seconds.
    pub issued_at: u64,
    /// The first second at which it no longer holds.
    pub expires_at: u64,
}

/// A record whose signature holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// Its revision and life.
    pub stamp: Stamp,
    /// Where its key is.
    pub endpoint: Endpoint,
}

/// postcard lays the fields of `content` out in line, and those of a delete are none.
#[derive(Serialize, Deserialize)]
struct Payload<T> {
    version: u16,
    key: PublicKey,
    revision: u64,
    content: T,
    issued_at: u64,
    expires_at: u64,
}

impl Stamp {
    /// The longest life of a record, in seconds.
    pub const MAX_RECORD_SECONDS: u64 = 3600;
    /// That of a delete.
    pub const MAX_DELETE_SECONDS: u64 = 300;

    /// Checks that the Unix second `now` is within its life.
    ///
    /// # Errors
    ///
    /// [`Expired`](ErrorKind::Expired).
    pub fn check_at(&self, now: u64) -> Result<()> {
        let revision = self.revision;
        if now < self.issued_at {
            let ahead = self.issued_at - now;
            Err(ErrorKind::Expired.because(format_args!(
                "revision {revision} is from {ahead} s in the future; a clock is wrong"
            )))
        } else if now >= self.expires_at {
            Err(ErrorKind::Expired.because(format_args!("revision {revision} has expired")))
        } else {
            Ok(())
        }
    }

    fn check(&self, max_seconds: u64) -> Result<()> {
        ensure(self.revision > 0, "a revision starts at 1")?;
        let life = self.expires_at.saturating_sub(self.issued_at);
        ensure(
            (1..=max_seconds).contains(&life),
            format_args!("its life must be 1 to {max_seconds} s"),
        )
    }
}

impl Envelope {
    /// The key that it claims.
    pub fn key(&self) -> PublicKey {
        self.key
    }

    /// The bytes that are signed, after the purpose.
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// Verifies it as a record, at any time.
    ///
    /// # Errors
    ///
    /// As [`Mutation::verify`].
    pub fn to_record(&self) -> Result<Record> {
        let (stamp, endpoint): (_, Endpoint) = self.open(RECORD)?;
        stamp
            .check(Stamp::MAX_RECORD_SECONDS)
            .and(endpoint.check())
            .map(|()| Record { stamp, endpoint })
    }

    fn seal(key: &SecretKey, purpose: &str, stamp: Stamp, content: impl Serialize) -> Result<Self> {
        let Stamp { revision, issued_at, expires_at } = stamp;
        let payload = Payload {
            version: VERSION,
            key: key.public(),
            revision,
            content,
            issued_at,
            expires_at,
        };
        let payload = postcard::to_stdvec(&payload).map_err(malformed)?;
        Ok(Self { key: key.public(), signature: key.sign(purpose, &payload).into(), payload })
    }

    fn open<T: DeserializeOwned>(&self, purpose: &str) -> Result<(Stamp, T)> {
        self.key.verify(purpose, &self.payload, &self.signature)?;
        let unreadable = |error| malformed(error).context("its payload");
        let (version, _) = postcard::take_from_bytes::<u16>(&self.payload).map_err(unreadable)?;
        ensure(version == VERSION, format_args!("its version is {version}, not {VERSION}"))?;
        let (Payload { key, revision, content, issued_at, expires_at, .. }, rest) =
            postcard::take_from_bytes(&self.payload).map_err(unreadable)?;
        ensure(rest.is_empty(), "bytes follow its payload")?;
        if key != self.key {
            return Err(ErrorKind::Forged.because("its payload is of another key"));
        }
        Ok((Stamp { revision, issued_at, expires_at }, content))
    }
}

impl Mutation {
    /// Signs a record. An `Issuer` sees to the revisions.
    ///
    /// # Errors
    ///
    /// [`Malformed`](ErrorKind::Malformed) if a directory would refuse it.
    pub fn record(key: &SecretKey, stamp: Stamp, endpoint: &Endpoint) -> Result<Self> {
        stamp.check(Stamp::MAX_RECORD_SECONDS).and(endpoint.check())?;
        Envelope::seal(key, RECORD, stamp, endpoint).map(Self::Record)
    }

    /// Signs a delete.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn delete(key: &SecretKey, stamp: Stamp) -> Result<Self> {
        stamp.check(Stamp::MAX_DELETE_SECONDS)?;
        Envelope::seal(key, DELETE, stamp, ()).map(Self::Delete)
    }

    /// What is sent.
    pub fn envelope(&self) -> &Envelope {
        let (Self::Record(envelope) | Self::Delete(envelope)) = self;
        envelope
    }

    /// Checks the signature, and only then the fields. It does not ask the time.
    ///
    /// # Errors
    ///
    /// [`Forged`](ErrorKind::Forged) or [`Malformed`](ErrorKind::Malformed).
    pub fn verify(&self) -> Result<Stamp> {
        match self {
            Self::Record(envelope) => Ok(envelope.to_record()?.stamp),
            Self::Delete(envelope) => {
                ensure(
                    envelope.payload.len() <= MAX_DELETE_BYTES,
                    "a delete has 128 bytes at most",
                )?;
                let (stamp, ()) = envelope.open(DELETE)?;
                stamp.check(Stamp::MAX_DELETE_SECONDS).map(|()| stamp)
            }
        }
    }
}
