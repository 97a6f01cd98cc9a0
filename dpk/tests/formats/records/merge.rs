//! Merging records gives what a model with its own encoder does.

use std::collections::BTreeMap;

use dpk::record::{KeyFlags, Record, Row};
use dpk::{Dataset, ErrorKind};

use super::{FEEDS, KEY, MAX, leb128, samples, seen};
use crate::random::Random;

/// The fields of every dataset. A record encodes only those of its own.
#[derive(Clone, Debug)]
struct Model {
    flags: u8,
    /// The first and last sighting of each source.
    sightings: BTreeMap<u8, (u64, u64)>,
    /// The date and confidence of each tier, basis and source.
    evidence: BTreeMap<[u8; 3], (u64, u8)>,
    first_seen: u64,
    bases: u64,
    confidence: u8,
    feed_flags: u8,
}

fn stronger(a: u8, b: u8) -> u8 {
    [a, b].into_iter().filter(|&level| level != 0).min().unwrap_or(0)
}

impl Model {
    /// Takes values from small sets, so that records often agree. Some are unknown to this version.
    fn random(random: &mut Random) -> Self {
        let time = |random: &mut Random| random.pick(&[0, 1, 127, 128, 20_000, 1 << 32, MAX]);
        let source = |random: &mut Random| random.pick(&[0, 1, 7, 63]);
        let confidence = |random: &mut Random| random.pick(&[0, 0, 1, 2, 10]);
        let sightings = random.several(1..=3, |random| {
            let a = time(random);
            let b = time(random);
            (source(random), (a.min(b), a.max(b)))
        });
        let evidence = random.several(0..=5, |random| {
            let triple = [random.pick(&[1, 200]), random.pick(&[0, 9]), source(random)];
            (triple, (time(random), confidence(random)))
        });
        Self {
            flags: random.pick(&[1, 2, 3]),
            sightings: sightings.into_iter().collect(),
            evidence: evidence.into_iter().collect(),
            first_seen: time(random),
            bases: random.pick(&[0, 1, 6, 1 << 52]),
            confidence: confidence(random),
            feed_flags: random.bits() as u8,
        }
    }

    fn merged(mut self, other: &Self) -> Self {
        for (&source, &(first, last)) in &other.sightings {
            let (own_first, own_last) = self.sightings.entry(source).or_insert((first, last));
            *own_first = first.min(*own_first);
            *own_last = last.max(*own_last);
        }
        for (&triple, &(at, confidence)) in &other.evidence {
            let (own_at, own_confidence) = self.evidence.entry(triple).or_insert((at, confidence));
            *own_at = at.min(*own_at);
            *own_confidence = stronger(*own_confidence, confidence);
        }
        let provisional = self.feed_flags & other.feed_flags & 1;
        Self {
            flags: self.flags | other.flags,
            first_seen: self.first_seen.min(other.first_seen),
            bases: self.bases | other.bases,
            confidence: stronger(self.confidence, other.confidence),
            feed_flags: (self.feed_flags | other.feed_flags) & !1 | provisional,
            ..self
        }
    }

    fn record(&self, dataset: Dataset) -> Record {
        let mut body = Vec::new();
        if matches!(dataset, Dataset::Feed | Dataset::NewName) {
            body.extend(leb128(self.first_seen));
        }
        body.extend(leb128(self.sightings.keys().map(|source| 1 << source).sum()));
        if FEEDS.contains(&dataset) {
            body.extend(leb128(self.bases));
            body.extend([self.confidence, self.feed_flags]);
        } else {
            for &(first, last) in self.sightings.values() {
                body.extend([leb128(first), leb128(last - first)].concat());
            }
        }
        if dataset == Dataset::Domains {
            body.extend(leb128(self.evidence.len() as u64));
            for (triple, &(at, confidence)) in &self.evidence {
                body.extend([&triple[..], &leb128(at), &[confidence]].concat());
            }
        }
        Row::new(dataset, KEY, KeyFlags::from_bits_retain(self.flags), &body).unwrap().to_record()
    }
}

fn merged(a: &Record, b: &Record) -> Record {
    let mut merged = a.clone();
    merged.merge(b.row()).unwrap();
    merged
}

#[test]
fn merging_follows_the_model_in_any_order_and_with_repeats() {
    let mut random = Random::new(5);
    for dataset in samples().map(|record| record.row().dataset()) {
        for _ in 0..400 {
            let [a, b, c] = [(); 3].map(|()| Model::random(&mut random));
            let both = a.clone().merged(&b);
            let ab = both.record(dataset);
            let abc = both.merged(&c).record(dataset);
            let [a, b, c] = [a, b, c].map(|model| model.record(dataset));
            assert_eq!(merged(&a, &b), ab);
            assert_eq!(merged(&b, &a), ab);
            assert_eq!(merged(&ab, &c), abc);
            assert_eq!(merged(&a, &merged(&b, &c)), abc);
            assert_eq!(merged(&a, &a), a);
            assert_eq!(merged(&abc, &b), abc);
        }
    }
}

#[test]
fn building_from_loose_parts_merges_them() {
    let mut random = Random::new(6);
    for _ in 0..400 {
        let [a, b] = [(); 2].map(|()| Model::random(&mut random).record(Dataset::Domains));
        let one = a.row();
        let other = b.row();
        let sightings = one.sightings().chain(other.sightings());
        let evidence = other.evidence().chain(one.evidence());
        let built = Record::domain(KEY, one.flags() | other.flags(), sightings, evidence);
        assert_eq!(built, Ok(merged(&a, &b)));
    }
}

#[test]
fn equal_fields_still_unite_their_flags() {
    let with = |flags| Record::name(KEY, flags, [seen(0, 1, 2)]).unwrap();
    assert_eq!(merged(&with(KeyFlags::EXACT), &with(KeyFlags::WILDCARD)), with(KeyFlags::all()));
}

#[test]
fn another_key_or_dataset_does_not_merge() {
    let records = samples();
    for (record, next) in records.iter().zip(records.iter().cycle().skip(1)) {
        for other in [next.row(), record.row().with_key(b"test.b", KeyFlags::all()).unwrap()] {
            let mut target = record.clone();
            assert_eq!(target.merge(other).unwrap_err().kind(), ErrorKind::InvalidArgument);
            assert_eq!(&target, record);
        }
    }
}
