//! Records as bytes: what is written, what is refused, and what is kept unread. All are synthetic.

mod merge;

use dpk::Dataset::{self, Domains, Feed, FeedByTime, Names, NewName, NewNameByTime, Rev};
use dpk::record::{
    Basis, Confidence, Evidence, FeedFlags, KeyFlags, Record, Row, Sighting, SourceBit, SourceSet,
    Verdict,
};
use dpk::{PackFault, Tick};
use serde_json::json;

const MAX: u64 = (1 << 53) - 1;
const KEY: &[u8] = b"test.a";
const FEEDS: [Dataset; 4] = [Feed, NewName, FeedByTime, NewNameByTime];

fn bit(number: u8) -> SourceBit {
    SourceBit::new(number).unwrap()
}

fn tick(count: u64) -> Tick {
    Tick::new(count).unwrap()
}

fn level(level: u8) -> Confidence {
    Confidence::new(level).unwrap()
}

fn seen(source: u8, first: u64, last: u64) -> Sighting {
    Sighting::new(bit(source), tick(last)).and(tick(first))
}

fn bytes(hex: &str) -> Vec<u8> {
    hex::decode(hex.replace(' ', "")).unwrap()
}

fn leb128(value: u64) -> Vec<u8> {
    let groups = (64 - value.leading_zeros()).div_ceil(7).max(1);
    let more = |group| if group + 1 < groups { 0x80 } else { 0 };
    (0..groups).map(|group| (value >> (7 * group)) as u8 & 0x7f | more(group)).collect()
}

fn row(dataset: Dataset, body: &[u8]) -> dpk::Result<Row<'_>> {
    Row::new(dataset, KEY, KeyFlags::EXACT, body)
}

#[track_caller]
fn assert_malformed<T: std::fmt::Debug>(result: dpk::Result<T>) {
    assert_eq!(result.unwrap_err().kind(), PackFault::Record.into());
}

/// Returns a record of each dataset, with every kind of field that it can have.
fn samples() -> [Record; 6] {
    let sightings = [seen(9, 200, 500), seen(0, 7, 7)];
    let evidence = [
        Evidence::new(Basis::CtFirst, bit(0), tick(7), Confidence::UNSTATED),
        Evidence::new(Basis::Rdap, bit(9), tick(130), level(10)),
    ];
    let verdict = Verdict::new(tick(0x01_0203), SourceSet::from_mask(0x201))
        .with_basis(Basis::Zone)
        .with_basis(Basis::CtFirst)
        .with_confidence(level(3))
        .with_flags(FeedFlags::PROVISIONAL | FeedFlags::CENSORED);
    let [a, b, c, d] =
        FEEDS.map(|dataset| Record::feed(dataset, KEY, KeyFlags::WILDCARD, verdict).unwrap());
    let name = Record::name(KEY, KeyFlags::all(), sightings).unwrap();
    [name, Record::domain(KEY, KeyFlags::empty(), sightings, evidence).unwrap(), a, b, c, d]
}

#[test]
fn each_dataset_has_its_bytes() {
    let timed = b"\x00\x01\x02\x03test.a";
    let expected: [(u8, &[u8], &str); 6] = [
        (1, KEY, "8104 07 00 c801 ac02"),
        (2, KEY, "8104 07 00 c801 ac02  02  01 01 09 8201 0a  03 04 00 07 00"),
        (3, KEY, "838404 8104 11 03 09"),
        (5, KEY, "838404 8104 11 03 09"),
        (6, timed, "8104 11 03 09"),
        (7, timed, "8104 11 03 09"),
    ];
    for (record, (id, key, body)) in samples().iter().zip(expected) {
        let dataset = Dataset::from_id(id).unwrap();
        let body = bytes(body);
        let read = Row::new(dataset, key, record.row().flags(), &body).unwrap();
        assert_eq!(record.row(), read);
        assert_eq!(&read.to_record(), record);
        assert_eq!(read.name_key(), KEY);
        assert_eq!(read.sources().mask(), 0x201);
        assert_eq!(read.name().unwrap(), "a.test");
        assert_eq!(read.check_writable(), Ok(()));
    }
    assert_eq!([0, 4, 8].map(Dataset::from_id), [None, Some(Rev), None]);
}

#[test]
fn each_dataset_has_its_json() {
    let sources = json!([{"bit": 0, "first": 7, "last": 7}, {"bit": 9, "first": 200, "last": 500}]);
    let evidence = json!([
        {"tier": 1, "basis": 1, "source": 9, "at": 130, "confidence": 10},
        {"tier": 3, "basis": 4, "source": 0, "at": 7, "confidence": 0},
    ]);
    let name = json!({"key": "test.a", "flags": 3, "sources": sources});
    let domain = json!({"key": "test.a", "flags": 0, "sources": sources, "evidence": evidence});
    let feed = json!({
        "key": "test.a", "flags": 2, "first_seen": 66_051, "sources": [0, 9],
        "basis_bits": 17, "confidence": 3, "feed_flags": 9,
    });
    assert_eq!(json!(samples()), json!([name, domain, feed, feed, feed, feed]));
}

#[test]
fn a_row_has_only_the_fields_of_its_dataset() {
    let shape = |record: Record| {
        let row = record.row();
        (row.sightings().count(), row.evidence().count(), row.verdict().is_some())
    };
    let feed = (0, 0, true);
    assert_eq!(samples().map(shape), [(2, 0, false), (2, 2, false), feed, feed, feed, feed]);
}

#[test]
fn numbers_of_every_width_take_their_shortest_form() {
    for value in (0..53).flat_map(|bit| [1 << bit, (2 << bit) - 1]) {
        let record = Record::name(KEY, KeyFlags::EXACT, [seen(0, value, MAX)]).unwrap();
        assert_eq!(record.row().body(), [vec![1], leb128(value), leb128(MAX - value)].concat());
        assert!(record.row().sightings().eq([seen(0, value, MAX)]));
    }
    for mask in (0..64).map(|bit| 1 << bit).chain([u64::MAX]) {
        let sightings =
            Vec::from_iter(SourceSet::from_mask(mask).iter().map(|b| seen(b.get(), 0, 0)));
        let record = Record::name(KEY, KeyFlags::EXACT, sightings.clone()).unwrap();
        let times = vec![0; 2 * mask.count_ones() as usize];
        assert_eq!(record.row().body(), [leb128(mask), times].concat());
        assert!(record.row().sightings().eq(sightings));
    }
}

#[test]
fn a_body_that_is_cut_or_runs_on_is_refused() {
    for record in samples() {
        let dataset = record.row().dataset();
        let body = record.row().body();
        (0..body.len()).for_each(|len| assert_malformed(row(dataset, &body[..len])));
        assert_malformed(row(dataset, &[body, &[0]].concat()));
        assert_malformed(row(Rev, body));
    }
}

#[test]
fn each_field_is_held_to_its_range() {
    let max = "ffffffffffffff0f";
    let over = "8080808080808010";
    let bit_63 = "80808080808080808001";
    let bit_64 = "80808080808080808002";
    let numbers = [("00", "8000"), ("01", "818000"), (max, over), (max, bit_63)];
    let masks =
        [("01", "00"), ("01", "8100"), (bit_63, bit_64), (bit_63, "8080808080808080808001")];
    let confidences = [("0a", "0b"), ("00", "ff")];
    // Each case is a body with one field left open, and pairs of a sound and a faulty value for it.
    let cases: [(_, _, &[_]); 19] = [
        (Names, "_ 00 00", &masks),
        (Names, "_", &[("01 00 00", "00"), ("03 00 00 00 00", "03 00 00")]),
        (Names, "01 _ 00", &numbers),
        (Names, "01 00 _", &numbers),
        (Names, "01 _ 01", &[("feffffffffffff0f", max)]),
        (Domains, "_ 00 00 00", &masks),
        (Domains, "01 00 00 _", &[("00", "8000"), ("00", "01"), ("00", max)]),
        (Domains, "01 00 00 01  01 00 _ 00 00", &[("3f", "40")]),
        (Domains, "01 00 00 01  01 00 00 _ 00", &numbers),
        (Domains, "01 00 00 01  01 00 00 00 _", &confidences),
        (Domains, "01 00 00 02  02 02 02 00 00  _ 01 01", &[("020203", "020202")]),
        (
            Domains,
            "01 00 00 02  02 02 02 00 00  _ 00 00",
            &[("030000", "010909"), ("020300", "020109"), ("020203", "020201")],
        ),
        (Feed, "_ 01 00 00 00", &numbers),
        (Feed, "00 _ 00 00 00", &masks),
        (NewName, "00 01 _ 00 00", &numbers),
        (NewName, "00 01 00 _ 00", &confidences),
        (FeedByTime, "_ 00 00 00", &masks),
        (FeedByTime, "01 _ 00 00", &numbers),
        (NewNameByTime, "01 00 _ 00", &confidences),
    ];
    for (dataset, body, values) in cases {
        for (sound, faulty) in values {
            let outcome = |value| row(dataset, &bytes(&body.replace('_', value))).map(drop);
            let outcomes =
                [outcome(sound), outcome(faulty)].map(|each| each.map_err(|error| error.kind()));
            assert_eq!(outcomes, [Ok(()), Err(PackFault::Record.into())], "{body} with {faulty}");
        }
    }
}

#[test]
fn keys_and_flags_are_held_to_their_dataset() {
    let long = vec![b'a'; 65_536];
    for record in samples() {
        let row = record.row();
        let dataset = record.row().dataset();
        let allowed = if dataset.is_time_copy() { 5..=257 } else { 1..=65_535 };
        for len in [0, 1, 4, 5, 257, 258, 65_535, 65_536] {
            let is_ok = row.with_key(&long[..len], KeyFlags::EXACT).is_ok();
            assert_eq!(is_ok, allowed.contains(&len), "{dataset} {len}");
        }
        for flags in 0..=255 {
            let is_ok =
                Row::new(dataset, KEY, KeyFlags::from_bits_retain(flags), row.body()).is_ok();
            assert_eq!(is_ok, flags <= 3 && (flags > 0 || dataset != Names), "{dataset} {flags}");
        }
    }
}

#[test]
fn a_key_that_is_no_name_is_still_a_row() {
    let row = Row::new(Names, b"\xff.a", KeyFlags::EXACT, &[1, 0, 0]).unwrap();
    assert_malformed(row.name());
    assert_eq!(json!(row)["key_hex"], "ff2e61");
}

#[test]
fn values_that_make_no_record_are_refused() {
    let at = |count| Verdict::new(tick(count), bit(0).into());
    let feed = |dataset, key: &[u8], verdict| Record::feed(dataset, key, KeyFlags::EXACT, verdict);
    assert_malformed(Record::name(KEY, KeyFlags::EXACT, []));
    assert_malformed(Record::name(KEY, KeyFlags::empty(), [seen(0, 0, 0)]));
    assert_malformed(Record::name("", KeyFlags::EXACT, [seen(0, 0, 0)]));
    assert_malformed(Record::domain(KEY, KeyFlags::EXACT, [], []));
    for dataset in FEEDS {
        assert_malformed(feed(dataset, b"", at(0)));
        assert_malformed(feed(dataset, KEY, Verdict::new(tick(0), SourceSet::default())));
        assert!(feed(dataset, KEY, at((1 << 32) - 1)).is_ok());
        assert_eq!(feed(dataset, KEY, at(1 << 32)).is_err(), dataset.is_time_copy());
    }
    for dataset in [Names, Domains, Rev] {
        assert_malformed(feed(dataset, KEY, at(0)));
    }
    assert_eq!(SourceBit::new(64), None);
    assert_eq!(Confidence::new(11), None);
}

#[test]
fn any_tier_and_basis_is_read_but_only_known_pairs_are_written() {
    let known = [(1, 0), (1, 1), (2, 2), (2, 3), (3, 4)];
    assert!(Basis::ALL.iter().map(|basis| (basis.tier(), basis.id())).eq(known));
    let values = [0, 1, 2, 3, 4, 5, 255];
    for (tier, basis) in values.into_iter().flat_map(|tier| values.map(|basis| (tier, basis))) {
        let body = [1, 0, 0, 1, tier, basis, 0, 0, 0];
        let row = row(Domains, &body).unwrap();
        let entry = row.evidence().next().unwrap();
        assert_eq!(entry.tier(), tier);
        assert_eq!(entry.basis_id(), basis);
        assert_eq!(entry.basis().is_some(), basis < 5);
        assert_eq!(row.check_writable().is_ok(), known.contains(&(tier, basis)), "{row:?}");
        let rebuilt = Record::domain(KEY, KeyFlags::EXACT, row.sightings(), row.evidence());
        assert_eq!(rebuilt.unwrap().row(), row);
    }
    // The fault is in the second entry.
    assert_malformed(
        row(Domains, &bytes("010000 02 0100000000 0105000000")).unwrap().check_writable(),
    );
}

#[test]
fn any_basis_bits_and_feed_flags_are_read_but_only_sound_ones_are_written() {
    let bases = (0..53).map(|bit| (1 << bit, 0));
    for (bases, flags) in bases.chain((0..=255).map(|flags| (0, flags))) {
        let suspect_has_reason = (flags & 0x02 != 0) == (flags & 0x30 != 0);
        for dataset in FEEDS {
            let time = if dataset.is_time_copy() { vec![] } else { vec![0] };
            let body = [time, vec![1], leb128(bases), vec![0, flags]].concat();
            let row = row(dataset, &body).unwrap();
            let verdict = row.verdict().unwrap();
            assert_eq!(verdict.basis_bits(), bases);
            assert_eq!(verdict.flags().bits(), flags);
            assert_eq!(verdict.has_basis(Basis::NrdList), bases == 4);
            let is_sound = bases < 32 && flags < 0x40 && suspect_has_reason;
            assert_eq!(row.check_writable().is_ok(), is_sound, "{row:?}");
            let rebuilt = Record::feed(dataset, row.name_key(), KeyFlags::EXACT, verdict);
            assert_eq!(rebuilt.unwrap().row(), row);
        }
    }
}

#[test]
fn a_reused_record_keeps_nothing_of_its_last_row() {
    let [mut reused, ..] = samples();
    for record in samples().iter().rev() {
        reused.set(record.row());
        assert_eq!(&reused, record);
    }
}
