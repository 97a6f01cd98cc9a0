//! Both stores agree with a model, under random operations, jumps of the clock, restarts and
//! reboots.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dpk_directory::ErrorKind::{Busy, ClockBehind, Expired, NotFound, Stale};
use dpk_directory::{
    Accepted, Clock, Envelope, ErrorKind, FileStore, MemoryStore, Mutation, PublicKey, RecordStore,
    Stamp, Time,
};

use crate::fixture::{TestClock, endpoint, key, kind, record};

/// The last mutation of one key.
#[derive(Clone)]
struct Last {
    mutation: Mutation,
    stamp: Stamp,
    /// When it was accepted, or `None` once it has been retired.
    accepted: Option<Time>,
}

#[derive(Default)]
struct Model {
    last: BTreeMap<PublicKey, Last>,
    highest_wall: u64,
    written_wall: u64,
}

impl Model {
    fn enter(&mut self, now: Time) -> Result<(), ErrorKind> {
        self.highest_wall = self.highest_wall.max(now.wall);
        if now.wall < self.highest_wall { Err(ClockBehind) } else { Ok(()) }
    }

    /// Retires the mutation of `key` if it has expired, and returns whether it did.
    fn retire(&mut self, key: &PublicKey, now: Time) -> bool {
        let Some(Last { stamp, accepted, .. }) = self.last.get_mut(key) else { return false };
        let is_over = |at: &mut Time| {
            at.boot != now.boot
                || now.wall.max(at.wall + (now.continuous - at.continuous).as_secs())
                    >= stamp.expires_at
        };
        let was_retired = accepted.take_if(is_over).is_some();
        if was_retired {
            self.written_wall = now.wall;
        }
        was_retired
    }

    /// Returns the outcome, and whether the key is known if the admission has to be asked.
    fn apply(
        &mut self,
        mutation: &Mutation,
        stamp: Stamp,
        admits: bool,
        now: Time,
    ) -> (Result<Accepted, ErrorKind>, Option<bool>) {
        let key = mutation.envelope().key();
        let outcome = self.enter(now).and_then(|()| match self.last.get(&key).cloned() {
            Some(last) if last.mutation == *mutation => {
                self.retire(&key, now);
                self.last[&key].accepted.map(|_| Accepted::Again).ok_or(Expired)
            }
            _ if !(stamp.issued_at..stamp.expires_at).contains(&now.wall) => Err(Expired),
            Some(last) if last.stamp.revision >= stamp.revision => Err(Stale),
            _ => Ok(Accepted::New),
        });
        let asked = (outcome == Ok(Accepted::New)).then(|| self.last.contains_key(&key));
        if asked.is_some() && admits {
            self.last.insert(key, Last { mutation: mutation.clone(), stamp, accepted: Some(now) });
            self.written_wall = now.wall;
        }
        (if asked.is_some() && !admits { Err(Busy) } else { outcome }, asked)
    }

    fn get(&mut self, key: &PublicKey, now: Time) -> Result<Envelope, ErrorKind> {
        self.enter(now)?;
        self.retire(key, now);
        match self.last.get(key) {
            Some(Last { mutation: Mutation::Record(envelope), accepted, .. }) => {
                accepted.map(|_| envelope.clone()).ok_or(Expired)
            }
            _ => Err(NotFound),
        }
    }

    fn collect(&mut self, now: Time) -> Result<usize, ErrorKind> {
        self.enter(now)?;
        Ok(Vec::from_iter(self.last.keys().copied())
            .iter()
            .filter(|key| self.retire(key, now))
            .count())
    }
}

/// Runs random steps on a store and on the model. `open` gives the store after a restart, and a
/// store that cannot survive one is never restarted.
fn agrees<S: RecordStore>(
    seed: u64,
    survives: bool,
    open: impl Fn(TestClock) -> S,
    seen: &mut BTreeSet<String>,
) {
    let mut random = fastrand::Rng::with_seed(seed);
    let clock = TestClock::new();
    let mut model = Model::default();
    let mut store = open(clock.clone());
    let mut sent = Vec::new();
    for step in 0..300 {
        let now = clock.now();
        let key = key(random.u8(..3));
        match random.u8(..20) {
            0..=3 => clock.pass(random.u64(..15)),
            4 => clock.change(|time| time.wall = time.wall + random.u64(..30) - 12),
            5 => clock.change(|time| time.continuous += Duration::from_secs(random.u64(..30))),
            6 => {
                if random.bool() {
                    clock.change(|time| {
                        time.boot += 1;
                        time.continuous = Duration::ZERO;
                    });
                }
                if survives {
                    drop(store);
                    store = open(clock.clone());
                    model.highest_wall = model.written_wall;
                }
            }
            7 => assert_eq!(
                kind(store.collect_expired()),
                model.collect(now),
                "seed {seed}, step {step}"
            ),
            8..=11 => {
                let got = kind(store.get(&key.public()));
                assert_eq!(got, model.get(&key.public(), now), "seed {seed}, step {step}");
                seen.insert(format!("get {:?}", got.map(drop)));
            }
            choice => {
                let issued_at = now.wall + 1 - random.u64(..10);
                let stamp = Stamp {
                    revision: step / 8 + random.u64(1..4),
                    issued_at,
                    expires_at: issued_at + random.u64(1..60),
                };
                let new = if choice == 12 {
                    Mutation::delete(&key, stamp)
                } else {
                    Mutation::record(&key, stamp, &endpoint(random.u16(1..3)))
                };
                sent.push((new.unwrap(), stamp));
                let back = if choice > 16 { random.usize(..sent.len().min(5)) } else { 0 };
                let (mutation, stamp) = &sent[sent.len() - 1 - back];
                let admits = random.u8(..10) > 0;
                let mut asked = None;
                let got = kind(store.apply_admitted(mutation, &mut |is_known| {
                    asked.replace(is_known).is_none() && admits
                }));
                assert_eq!(
                    (got, asked),
                    model.apply(mutation, *stamp, admits, now),
                    "seed {seed}, step {step}"
                );
                seen.insert(format!("apply {got:?}"));
            }
        }
        let records = model
            .last
            .values()
            .filter(|last| matches!(last.mutation, Mutation::Record(_)) && last.accepted.is_some())
            .count();
        assert_eq!(store.gauges().identities(), model.last.len());
        assert_eq!(store.gauges().records(), records);
    }
}

#[test]
fn the_memory_store_agrees_with_the_model() {
    let mut seen = BTreeSet::new();
    for seed in 0..20 {
        agrees(seed, false, MemoryStore::new, &mut seen);
    }
    assert_eq!(seen.len(), 10, "{seen:?}");
}

#[test]
fn the_file_store_agrees_with_the_model() {
    let mut seen = BTreeSet::new();
    for seed in 0..6 {
        let folder = tempfile::tempdir().unwrap();
        agrees(seed, true, |clock| FileStore::open(folder.path(), clock).unwrap(), &mut seen);
    }
    assert_eq!(seen.len(), 10, "{seen:?}");
}

#[test]
fn collection_goes_round_and_frees_no_place() {
    let clock = TestClock::new();
    clock.pass(30);
    let store = MemoryStore::with_capacity(clock.clone(), 150);
    for seed in 0..150 {
        assert_eq!(store.apply(&record(seed, 1)), Ok(Accepted::New));
    }
    clock.change(|time| time.boot += 1);
    assert_eq!([(); 4].map(|()| store.collect_expired().unwrap()), [64, 64, 22, 0]);
    assert_eq!(kind(store.apply_admitted(&record(150, 1), &mut |_| unreachable!())), Err(Busy));
    assert_eq!(store.apply(&record(0, 2)), Ok(Accepted::New));
    let gauges = store.gauges();
    drop(store);
    assert_eq!(gauges.retired(), 150);
    assert_eq!(gauges.state(), "released");
}
