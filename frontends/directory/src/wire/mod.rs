//! Records and deletes, as they are signed and sent.

mod bounded;
mod endpoint;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::bounded::at_most;
pub(crate) use self::endpoint::parse_origin;
pub use self::endpoint::{Endpoint, Service};
use crate::error::{ensure, malformed};
use crate::{ErrorKind, PublicKey, Result, SecretKey};

const VERSION: u16 = 1;
const MAX_PAYLOAD_BYTES: usize = 8192;
const MAX_DELETE_BYTES: usize = 128;
const RECORD_PURPOSE: &str = "rds/endpoint-record/v1";
const DELETE_PURPOSE: &str = "rds/endpoint-delete/v1";

/// A payload with its signature and the key that claims to have signed it. That claim means nothing
/// until it has been [verified](Mutation::verify).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    key: PublicKey,
    #[serde(deserialize_with = "at_most::<MAX_PAYLOAD_BYTES, _, _>")]
    payload: Vec<u8>,
    #[serde(deserialize_with = "at_most::<64, _, _>")]
    signature: Vec<u8>,
}

/// A signed change to a key's entry in a directory. Records and deletes take their revisions from
/// one sequence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mutation {
    /// Publishes where the key can be reached.
    Record(Envelope),
    /// Withdraws the key's record.
    Delete(Envelope),
}

/// A mutation's revision, and the time for which it is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// The position in the key's sequence of mutations, counted from 1. It does not depend on the
    /// time.
    pub revision: u64,
    /// When the mutation was signed, in Unix seconds.
    pub issued_at: u64,
    /// The first Unix second at which the mutation is no longer valid.
    pub expires_at: u64,
}

/// A record whose signature has been verified.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The record's revision, and the time for which it is valid.
    pub stamp: Stamp,
    /// Where the publisher can be reached.
    pub endpoint: Endpoint,
}

/// The bytes that are signed. postcard writes the fields of `content` inline, and a delete's
/// content is `()`, which takes no bytes.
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
    /// The longest life of a delete, in seconds.
    pub const MAX_DELETE_SECONDS: u64 = 300;

    /// Checks that the mutation is valid at the Unix second `now`.
    ///
    /// # Errors
    ///
    /// Fails with [`Expired`](ErrorKind::Expired) if `now` is before it was issued, or not before
    /// its expiry.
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
    /// Returns the key that claims to have signed the payload.
    pub fn key(&self) -> PublicKey {
        self.key
    }

    /// Returns the payload. The signature covers the purpose, followed by these bytes.
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// Verifies the envelope as a record, without checking whether that has expired.
    ///
    /// # Errors
    ///
    /// Fails as [`Mutation::verify`] does.
    pub fn to_record(&self) -> Result<Record> {
        let (stamp, endpoint) = self.verify::<Endpoint>(RECORD_PURPOSE)?;
        stamp.check(Stamp::MAX_RECORD_SECONDS)?;
        endpoint.check()?;
        Ok(Record { stamp, endpoint })
    }

    fn sign(key: &SecretKey, purpose: &str, stamp: Stamp, content: impl Serialize) -> Result<Self> {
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
        let signature = key.sign(purpose, &payload).to_vec();
        Ok(Self { key: key.public(), payload, signature })
    }

    /// Checks the signature, and returns the payload's stamp and content.
    fn verify<T: DeserializeOwned>(&self, purpose: &str) -> Result<(Stamp, T)> {
        self.key.verify(purpose, &self.payload, &self.signature)?;
        let unreadable = |error| malformed(error).context("its payload");
        // The version is read first, because another version may have other fields.
        let (version, _) = postcard::take_from_bytes::<u16>(&self.payload).map_err(unreadable)?;
        ensure(version == VERSION, format_args!("its version is {version}, not {VERSION}"))?;
        let (payload, rest) = postcard::take_from_bytes(&self.payload).map_err(unreadable)?;
        let Payload { key, revision, content, issued_at, expires_at, .. } = payload;
        ensure(rest.is_empty(), "bytes follow its payload")?;
        if key != self.key {
            return Err(ErrorKind::Forged.because("its payload is of another key"));
        }
        Ok((Stamp { revision, issued_at, expires_at }, content))
    }
}

impl Mutation {
    /// Signs a record. The caller must choose the revision; an `Issuer` does that for you.
    ///
    /// # Errors
    ///
    /// Fails with [`Malformed`](ErrorKind::Malformed) if a directory would refuse the stamp or the
    /// endpoint.
    pub fn record(key: &SecretKey, stamp: Stamp, endpoint: &Endpoint) -> Result<Self> {
        stamp.check(Stamp::MAX_RECORD_SECONDS)?;
        endpoint.check()?;
        Envelope::sign(key, RECORD_PURPOSE, stamp, endpoint).map(Self::Record)
    }

    /// Signs a delete.
    ///
    /// # Errors
    ///
    /// Fails with [`Malformed`](ErrorKind::Malformed) if a directory would refuse the stamp.
    pub fn delete(key: &SecretKey, stamp: Stamp) -> Result<Self> {
        stamp.check(Stamp::MAX_DELETE_SECONDS)?;
        Envelope::sign(key, DELETE_PURPOSE, stamp, ()).map(Self::Delete)
    }

    /// Returns the envelope, which is what is sent to a directory.
    pub fn envelope(&self) -> &Envelope {
        let (Self::Record(envelope) | Self::Delete(envelope)) = self;
        envelope
    }

    /// Checks the signature and then the fields, and returns the stamp. It does not check whether
    /// the mutation has expired.
    ///
    /// # Errors
    ///
    /// Fails with [`Forged`](ErrorKind::Forged) if the signature is invalid, and with
    /// [`Malformed`](ErrorKind::Malformed) if a field breaks a rule.
    pub fn verify(&self) -> Result<Stamp> {
        match self {
            Self::Record(envelope) => Ok(envelope.to_record()?.stamp),
            Self::Delete(envelope) => {
                ensure(
                    envelope.payload.len() <= MAX_DELETE_BYTES,
                    "a delete has 128 bytes at most",
                )?;
                let (stamp, ()) = envelope.verify(DELETE_PURPOSE)?;
                stamp.check(Stamp::MAX_DELETE_SECONDS)?;
                Ok(stamp)
            }
        }
    }
}
