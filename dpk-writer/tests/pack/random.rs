//! Seeded keys and records.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeInclusive};

use dpk::record::{
    Basis, Confidence, Evidence, FeedFlags, KeyFlags, Record, Sighting, SourceBit, Verdict,
};
use dpk::{Dataset, Tick};

pub(crate) type Model = BTreeMap<Vec<u8>, Record>;
pub(crate) type Bounds = (Bound<Vec<u8>>, Bound<Vec<u8>>);

pub(crate) const DATASETS: [Dataset; 6] = [
    Dataset::Names,
    Dataset::Domains,
    Dataset::Feed,
    Dataset::NewName,
    Dataset::FeedByTime,
    Dataset::NewNameByTime,
];

/// How keys look. Each leads the block cursor down other paths.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Keys {
    /// Three letters, so that keys repeat and are each other's prefixes.
    Short,
    /// The lowest and highest bytes, and those at the edge of a varint.
    Binary,
    /// Suffixes on both sides of 32 bytes, where their length takes a second byte.
    LongSuffix,
    /// Shared prefixes on both sides of 128 bytes, where theirs does.
    LongPrefix,
    /// Up to the most that a time copy allows.
    Long,
    /// Host names.
    Names,
}

impl Keys {
    pub(crate) const ALL: [Self; 6] =
        [Self::Short, Self::Binary, Self::LongSuffix, Self::LongPrefix, Self::Long, Self::Names];
}

/// SplitMix64.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub(crate) fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + (self.bits() % (range.end() - range.start() + 1) as u64) as usize
    }

    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.within(1..=odds) == 1
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.within(0..=items.len() - 1)].clone()
    }

    fn word(&mut self, alphabet: &[u8], lengths: RangeInclusive<usize>) -> Vec<u8> {
        (0..self.within(lengths)).map(|_| self.pick(alphabet)).collect()
    }

    pub(crate) fn key(&mut self, keys: Keys) -> Vec<u8> {
        match keys {
            Keys::Short => self.word(b"abc", 1..=5),
            Keys::Binary => self.word(&[0, 1, 0x7f, 0x80, 0xff], 1..=4),
            Keys::LongSuffix => self.word(b"abc", 26..=40),
            Keys::LongPrefix => {
                [vec![b'b'; self.within(120..=130)], self.word(b"abc", 1..=36)].concat()
            }
            Keys::Long => {
                let len = self.pick(&[1, 8, 127, 128, 159, 160, 161, 250]);
                [vec![self.pick(b"ab"); len], self.word(b"abc", 0..=3)].concat()
            }
            Keys::Names => {
                let suffix = self.pick(&["com", "uk.co"]).into();
                let labels = (0..self.within(1..=3)).map(|_| self.word(b"abc", 1..=3));
                [suffix].into_iter().chain(labels).collect::<Vec<_>>().join(&b'.')
            }
        }
    }

    /// Up to `count` records. Bodies come in runs, as they do in real packs.
    pub(crate) fn model(&mut self, dataset: Dataset, keys: Keys, count: usize) -> Model {
        let mut keys: Vec<_> = (0..count).map(|_| self.key(keys)).collect();
        keys.sort();
        let run = self.pick(&[1, 3, 50]);
        let mut seed = self.bits();
        let records = keys.iter().map(|key| {
            if self.one_in(run) {
                seed = self.bits();
            }
            let flags = self.within(usize::from(dataset == Dataset::Names)..=3);
            Self(seed).record(dataset, key, KeyFlags::from_bits_retain(flags as u8))
        });
        records.map(|record| (record.row().key().to_vec(), record)).collect()
    }

    fn record(&mut self, dataset: Dataset, key: &[u8], flags: KeyFlags) -> Record {
        let sources = self.pick(&[1, 1, 1, 2, 3, 12]);
        let sightings: Vec<_> = (0..sources).map(|_| self.sighting()).collect();
        match dataset {
            Dataset::Names => Record::name(key, flags, sightings),
            Dataset::Domains => {
                let evidence = (0..self.pick(&[0, 0, 1, 5])).map(|_| self.evidence());
                Record::domain(key, flags, sightings, evidence)
            }
            _ => {
                let sources = sightings.iter().map(Sighting::source).collect();
                let first_seen = self.pick(&[0, 298, 298, 25_747_200, u32::MAX.into()]);
                let verdict = Verdict::new(Tick::new(first_seen).unwrap(), sources)
                    .with_basis(self.pick(Basis::ALL))
                    .with_confidence(self.confidence())
                    .with_flags(FeedFlags::from_bits_retain(self.pick(&[0, 1, 0x12, 0x2f])));
                Record::feed(dataset, key, flags, verdict)
            }
        }
        .unwrap()
    }

    fn sighting(&mut self) -> Sighting {
        let seen = Sighting::new(self.source(), self.tick());
        if self.one_in(3) { seen.and(self.tick()) } else { seen }
    }

    fn evidence(&mut self) -> Evidence {
        Evidence::new(self.pick(Basis::ALL), self.source(), self.tick(), self.confidence())
    }

    fn source(&mut self) -> SourceBit {
        let bit = if self.one_in(4) { self.within(0..=63) as u8 } else { self.pick(&[0, 5]) };
        SourceBit::new(bit).unwrap()
    }

    fn tick(&mut self) -> Tick {
        Tick::new(self.pick(&[0, 127, 298, 298, 299, 25_747_200, (1 << 53) - 1])).unwrap()
    }

    fn confidence(&mut self) -> Confidence {
        Confidence::new(self.within(0..=10) as u8).unwrap()
    }

    /// One of `keys`, or something close to one.
    pub(crate) fn near(&mut self, keys: &[&Vec<u8>]) -> Vec<u8> {
        let mut key = if keys.is_empty() { b"b".to_vec() } else { self.pick(keys).clone() };
        match self.within(0..=5) {
            0 => key.push(self.pick(&[0, b'b', 0xff])),
            1 => key.truncate(self.within(0..=key.len())),
            2 => *key.last_mut().unwrap() ^= 1,
            _ => {}
        }
        key
    }

    /// Bounds near `keys`, now and then the wrong way round.
    pub(crate) fn bounds(&mut self, keys: &[&Vec<u8>]) -> Bounds {
        let mut ends = [self.near(keys), self.near(keys)];
        if !self.one_in(8) {
            ends.sort();
        }
        let ends = ends.map(|key| match self.within(0..=4) {
            0 => Bound::Unbounded,
            1 | 2 => Bound::Included(key),
            _ => Bound::Excluded(key),
        });
        ends.into()
    }
}
