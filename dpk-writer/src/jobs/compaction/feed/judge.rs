//! Turning the ledger's records of new keys into rows of a feed.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::feed::{self, Facts, MAX_CERTIFICATE_AGE};
use dpk::record::{FeedFlags, Record, Row, Sighting};
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Precision, Result, Sha256, Span};

use crate::jobs::compaction::built::BuiltPacks;
use crate::jobs::compaction::context::Context;
use crate::jobs::compaction::facts;
use crate::portable::plan::Node;
use crate::{PackWriter, Spool};

/// Gives each record that is new in one hour or day its verdict, which makes it a row of the feed.
pub(super) struct Judge<'a> {
    registry: &'a Registry,
    dataset: Dataset,
    span: Span,
    /// The flags that every row gets.
    common_flags: FeedFlags,
    old_certificates: Vec<OldCertificates>,
    /// The keys that were registered before 2026.
    old_registrations: BTreeSet<Vec<u8>>,
    /// Neighbouring records mostly differ only in their keys, so the last verdict is used again.
    last_verdict: Option<CachedVerdict>,
}

/// The keys that came in old certificates within one input, which is usually an hour.
struct OldCertificates {
    span: Span,
    /// The [`fingerprint`]s of those keys, sorted.
    fingerprints: Vec<u128>,
}

/// The verdict on a record with this body and these flags.
struct CachedVerdict {
    body: Vec<u8>,
    flags: FeedFlags,
    /// A row of the feed that has the verdict, or `None` if such a record gets no row.
    feed_record: Option<Record>,
}

impl<'a> Judge<'a> {
    /// Reads the facts of the inputs of `node`, a planned pack of a feed.
    pub(super) fn new(
        context: &Context<'a, impl Store>,
        built: &BuiltPacks,
        node: &Node,
        common_flags: FeedFlags,
    ) -> Result<Self> {
        let mut old_certificates = Vec::new();
        let mut old_registrations = BTreeSet::new();
        for input in node.inputs() {
            if !input.quarantined.is_empty() || !facts::may_have_facts(context, input) {
                continue;
            }
            let facts = facts::read(context, built, input)?;
            old_registrations.extend(facts.old_registrations().map(|key| key.as_bytes().to_vec()));
            let fingerprints = keys_in_old_certificates(&facts);
            if !fingerprints.is_empty() {
                old_certificates.push(OldCertificates { span: input.span, fingerprints });
            }
        }
        Ok(Self {
            registry: context.registry(),
            dataset: node.dataset,
            span: node.span,
            common_flags,
            old_certificates,
            old_registrations,
            last_verdict: None,
        })
    }

    /// Writes the feed's row for `row`, a record of the ledger, unless it gets none.
    pub(super) fn write_feed_row(
        &mut self,
        row: Row<'_>,
        writer: &mut PackWriter<impl Spool>,
    ) -> Result<()> {
        let mut flags = self.common_flags;
        flags.set(FeedFlags::OLD_CERTIFICATE, self.has_old_certificate(row));
        flags.set(FeedFlags::OLD_REGISTRATION, self.old_registrations.contains(row.key()));

        let cached = match &mut self.last_verdict {
            Some(cached) if cached.body == row.body() && cached.flags == flags => cached,
            outdated => {
                let feed_record = feed::judge(row, self.registry, self.span, flags)?
                    .map(|verdict| Record::feed(self.dataset, row.key(), row.flags(), verdict))
                    .transpose()?;
                outdated.insert(CachedVerdict { body: row.body().to_vec(), flags, feed_record })
            }
        };
        match &cached.feed_record {
            Some(record) => writer.push(record.row().with_key(row.key(), row.flags())?),
            None => Ok(()),
        }
    }

    /// Whether the key came in an old certificate in the hour in which a stream first saw it. Only that
    /// hour counts, as it would have in the hourly feed.
    fn has_old_certificate(&self, row: Row<'_>) -> bool {
        if self.old_certificates.is_empty() {
            return false;
        }
        let is_by_stream = |sighting: &Sighting| {
            let source = self.registry.by_bit(sighting.source());
            source.is_some_and(|source| source.precision() == Precision::Second)
        };
        let first_tick =
            row.sightings().filter(is_by_stream).map(|sighting| sighting.first()).min();
        let Some(first_seen) = first_tick.and_then(|tick| tick.resolve(Precision::Second)) else {
            return false;
        };
        self.old_certificates.iter().any(|hour| {
            hour.span.covers(first_seen.span())
                && hour.fingerprints.binary_search(&fingerprint(row.key())).is_ok()
        })
    }
}

/// The sorted fingerprints of the keys whose certificates were too old for a new domain.
fn keys_in_old_certificates(facts: &Facts) -> Vec<u128> {
    let mut fingerprints = Vec::new();
    for (key, _source, age) in facts.certificates() {
        if age > MAX_CERTIFICATE_AGE {
            fingerprints.push(fingerprint(key.as_bytes()));
        }
    }
    fingerprints.sort_unstable();
    fingerprints
}

/// The first half of the hash of `key`. It is kept in place of the key, since a month's keys would take
/// gigabytes.
fn fingerprint(key: &[u8]) -> u128 {
    let hash = Sha256::of(key);
    let (halves, _) = hash.as_bytes().as_chunks();
    u128::from_le_bytes(halves[0])
}
