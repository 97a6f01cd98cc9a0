//! A record that owns its bytes.

use alloc::vec::Vec;
use core::fmt;

use super::row::malformed;
use super::{Evidence, KeyFlags, Pair, Row, Sighting, Verdict, body};
use crate::{Dataset, Error, ErrorKind, Quoted, Result};

/// An owned [`Row`], which can be built from values and merged with others of its key.
///
/// ```
/// use dpk::Tick;
/// use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
///
/// let on_day = |day| Sighting::new(SourceBit::new(0).unwrap(), Tick::new(day).unwrap());
/// let mut record = Record::name("com.example", KeyFlags::EXACT, [on_day(298)])?;
/// record.merge(Record::name("com.example", KeyFlags::WILDCARD, [on_day(290)])?.row())?;
///
/// let sighting = record.row().sightings().next().unwrap();
/// assert_eq!((sighting.first().get(), sighting.last().get()), (290, 298));
/// assert_eq!(record.row().flags(), KeyFlags::all());
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Record {
    dataset: Dataset,
    flags: KeyFlags,
    key_len: usize,
    /// The key, then the body.
    bytes: Vec<u8>,
}

impl Record {
    /// Makes a record of `names`. Sightings may come in any order, and those of one source are
    /// merged.
    ///
    /// # Errors
    ///
    /// [`Record`](crate::PackFault::Record) without a key, a flag or a sighting.
    pub fn name(
        key: impl AsRef<[u8]>,
        flags: KeyFlags,
        sightings: impl IntoIterator<Item = Sighting, IntoIter: Clone>,
    ) -> Result<Self> {
        Self::build(Dataset::Names, key.as_ref(), flags, |out| {
            body::put_sightings(out, sightings.into_iter());
        })
    }

    /// Makes a record of `domains`. Sightings and evidence may come in any order, and are merged.
    ///
    /// # Errors
    ///
    /// [`Record`](crate::PackFault::Record) without a key or a sighting.
    pub fn domain(
        key: impl AsRef<[u8]>,
        flags: KeyFlags,
        sightings: impl IntoIterator<Item = Sighting, IntoIter: Clone>,
        evidence: impl IntoIterator<Item = Evidence>,
    ) -> Result<Self> {
        Self::build(Dataset::Domains, key.as_ref(), flags, |out| {
            body::put_sightings(out, sightings.into_iter());
            body::put_evidence(out, evidence.into_iter());
        })
    }

    /// Makes a record of a feed or of a feed's time copy. `key` is the name's, without the time.
    ///
    /// # Errors
    ///
    /// [`Record`](crate::PackFault::Record) for another dataset, without a key or a source, or in a
    /// time copy for a time beyond 32 bits.
    pub fn feed(
        dataset: Dataset,
        key: impl AsRef<[u8]>,
        flags: KeyFlags,
        verdict: Verdict,
    ) -> Result<Self> {
        let key = key.as_ref();
        let put_body = |out: &mut _| body::put_verdict(out, dataset, verdict);
        if dataset.is_time_copy() {
            let time = u32::try_from(verdict.first_seen.get())
                .map_err(|_| malformed(key, "first_seen does not fit a time key"))?;
            Self::build(dataset, &[&time.to_be_bytes(), key].concat(), flags, put_body)
        } else if dataset.time_copy().is_some() {
            Self::build(dataset, key, flags, put_body)
        } else {
            Err(malformed(key, format_args!("{dataset} is not a feed")))
        }
    }

    /// Makes a record of `rev-pairs` or `cname-pairs`.
    ///
    /// # Errors
    ///
    /// [`Record`](crate::PackFault::Record) without a flag.
    pub fn pair(pair: Pair<'_>, flags: KeyFlags) -> Result<Self> {
        let mut key = Vec::new();
        pair.write_key(&mut key);
        Self::build(pair.dataset(), &key, flags, |_| {})
    }

    fn build(
        dataset: Dataset,
        key: &[u8],
        flags: KeyFlags,
        put_body: impl FnOnce(&mut Vec<u8>),
    ) -> Result<Self> {
        let mut bytes = Vec::with_capacity(key.len() + 16);
        bytes.extend_from_slice(key);
        put_body(&mut bytes);
        Row::new(dataset, key, flags, &bytes[key.len()..])?;
        Ok(Self { dataset, flags, key_len: key.len(), bytes })
    }

    /// Borrows the record as a [`Row`].
    #[inline]
    pub fn row(&self) -> Row<'_> {
        let (key, body) = self.bytes.split_at(self.key_len);
        Row { dataset: self.dataset, key, flags: self.flags, body }
    }

    /// Makes this record a copy of `row`, reusing its buffer.
    #[inline]
    pub fn set(&mut self, row: Row<'_>) {
        self.dataset = row.dataset;
        self.flags = row.flags;
        self.key_len = row.key.len();
        self.bytes.clear();
        self.bytes.extend_from_slice(row.key);
        self.bytes.extend_from_slice(row.body);
    }

    /// Adds what `other` knows of the same key. Order and repeats make no difference.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if it has another key or dataset.
    pub fn merge(&mut self, other: Row<'_>) -> Result<()> {
        let own = self.row();
        if own.dataset != other.dataset || own.key != other.key {
            return Err(mismatch(own, other));
        }
        if own.body != other.body {
            // The merged body is written over the old one, which is therefore copied first. All but
            // the longest fit on the stack.
            let mut on_stack = [0; 64];
            let on_heap = (own.body.len() > 64).then(|| own.body.to_vec());
            let body = on_heap.as_deref().unwrap_or_else(|| {
                on_stack[..own.body.len()].copy_from_slice(own.body);
                &on_stack[..own.body.len()]
            });
            let own = Row { body, ..other };
            self.bytes.truncate(self.key_len);
            let merged = &mut self.bytes;
            match own.verdict().zip(other.verdict()) {
                Some((own, other)) => body::put_verdict(merged, self.dataset, own.merge(other)),
                None => body::merge_sightings(merged, own.body, other.body).unwrap_or_default(),
            }
            if self.dataset == Dataset::Domains {
                body::put_evidence(merged, own.evidence().chain(other.evidence()));
            }
        }
        self.flags |= other.flags;
        Ok(())
    }
}

#[cold]
pub(super) fn mismatch(own: Row<'_>, other: Row<'_>) -> Error {
    let own_key = Quoted(own.key);
    let other_key = Quoted(other.key);
    let message =
        format_args!("{} {own_key} cannot merge with {} {other_key}", own.dataset, other.dataset);
    Error::new(ErrorKind::InvalidArgument, message)
}

impl From<Row<'_>> for Record {
    fn from(row: Row<'_>) -> Self {
        let Row { dataset, key, flags, body } = row;
        Self { dataset, flags, key_len: key.len(), bytes: [key, body].concat() }
    }
}

impl serde::Serialize for Record {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.row().serialize(serializer)
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.row().fmt(f)
    }
}
