//! Compares everything that reads names or keys with the model. The input is aimed at the mistakes
//! of code that works a word or a vector at a time: lanes, carries between them, tails and stale
//! buffers.

use std::sync::LazyLock;

use dpk::record::{KeyFlags, Row};
use dpk::{Dataset, Name, Normalizer, Refusal, SuffixList};

use super::model::{faults, normalise, reversed};
use crate::random::Random;
use crate::suffixes::list_of;

const SUFFIX: &str = "a.a";
static LIST: LazyLock<SuffixList> = LazyLock::new(|| list_of(SUFFIX, ""));

const NORMAL: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789-_";
/// Each end of each allowed range, its neighbours, and look-alikes in all but bit 5 or 7.
const EDGES: &[u8] = b"\0\r\x0e\x10*,-./09:@AZ[^_`az{\x7f\x80\xae\xe1\xff";

/// Checks inputs against the model. It keeps its buffers from one input to the next, as callers do.
struct Checker {
    normalizer: Normalizer<'static>,
    reused: Name,
}

impl Checker {
    fn new() -> Self {
        Self { normalizer: Normalizer::new(&LIST), reused: Name::parse("unset").unwrap() }
    }

    fn check(&mut self, input: &[u8]) {
        self.check_as_text(input);
        self.check_as_key(input);
    }

    fn check_as_text(&mut self, text: &[u8]) {
        let shown = text.escape_ascii();
        let normal = normalise(text);
        let key = normal.as_ref().map_or(Vec::new(), |(name, _)| reversed(name.as_bytes()));
        let stored = normal.clone().and_then(|(name, flags)| {
            storage_fault(name.as_bytes()).map_or(Ok((&key[..], flags)), Err)
        });
        assert_eq!(self.normalizer.key(text), stored, "text {shown}");

        if let Ok(text) = str::from_utf8(text) {
            let parsed = Name::parse(text).map(|name| (name.key(), String::from(name)));
            assert_eq!(parsed, normal.map(|(name, _)| (key, name)), "text {shown}");
        }
    }

    /// A key that breaks several rules may be refused for any of them.
    fn check_as_key(&mut self, key: &[u8]) {
        let shown = key.escape_ascii();
        let name = reversed(key);
        let mut faults = faults(&name);
        let is_name = faults.is_empty();
        match Name::from_key(key) {
            Ok(found) => assert!(is_name && found.as_str().as_bytes() == name, "{shown}: {found}"),
            Err(refusal) => assert!(faults.contains(&refusal), "key {shown}: {refusal}"),
        }

        if !key.is_empty() {
            let row = Row::new(Dataset::Names, key, KeyFlags::EXACT, &[1, 0, 0]).unwrap();
            let before = self.reused.clone();
            assert_eq!(row.name_into(&mut self.reused).is_ok(), is_name, "key {shown}");
            let expected = if is_name { &name } else { before.as_str().as_bytes() };
            assert_eq!(self.reused.as_str().as_bytes(), expected, "key {shown}");
        }

        faults.extend(storage_fault(&name));
        match self.normalizer.check_key(key) {
            Ok(()) => assert_eq!(faults, [], "key {shown}"),
            Err(refusal) => assert!(faults.contains(&refusal), "key {shown}: {refusal}"),
        }
    }

    fn check_replacing(&mut self, base: &[u8], at: usize, bytes: &[u8]) {
        let mut input = base.to_vec();
        input[at..][..bytes.len()].copy_from_slice(bytes);
        self.check(&input);
    }
}

fn storage_fault(name: &[u8]) -> Option<Refusal> {
    if !name.contains(&b'.') {
        return Some(Refusal::NoDot);
    }
    (name == SUFFIX.as_bytes()).then_some(Refusal::PublicSuffix)
}

/// Returns `len` bytes in labels of about `label_len`. Neighbours differ, so that a misplaced copy
/// shows.
fn filler(len: usize, label_len: usize) -> Vec<u8> {
    let is_dot = |at| at % (label_len + 1) == label_len && at + 1 < len;
    (0..len).map(|at| if is_dot(at) { b'.' } else { NORMAL[at % NORMAL.len()] }).collect()
}

fn check_at_every_position(lens: impl IntoIterator<Item = usize>, bytes: &[u8]) {
    let mut checker = Checker::new();
    for len in lens {
        let base = filler(len, if len < 100 { 10 } else { 44 });
        for at in 0..len {
            for &byte in bytes {
                checker.check_replacing(&base, at, &[byte]);
            }
        }
    }
}

#[test]
fn every_byte_is_judged_at_every_position_of_a_short_name() {
    let lens = (1..=9).chain(15..=17).chain(31..=33).chain(63..=65);
    check_at_every_position(lens, &Vec::from_iter(0..=255));
}

#[test]
fn every_byte_is_judged_at_every_position_of_the_longest_name() {
    check_at_every_position([253], &Vec::from_iter(0..=255));
}

#[test]
fn edge_bytes_are_judged_at_every_position_of_a_long_name() {
    check_at_every_position([127, 128, 129, 252, 254], EDGES);
}

#[test]
fn a_byte_does_not_sway_the_verdict_on_its_neighbour() {
    let mut checker = Checker::new();
    let base = filler(34, 20);
    for at in 0..33 {
        for &left in EDGES {
            for &right in EDGES {
                checker.check_replacing(&base, at, &[left, right]);
            }
        }
    }
}

#[test]
fn two_dots_are_an_empty_label_at_every_position() {
    let mut checker = Checker::new();
    for len in [63, 64, 65, 127, 128, 129, 253] {
        let base = filler(len, 44);
        for at in 0..len - 1 {
            checker.check_replacing(&base, at, b"..");
        }
    }
}

#[test]
fn every_length_is_read_to_its_last_byte() {
    let mut checker = Checker::new();
    // The lengths go down, so that each name finds the tail of a longer one in the buffers.
    for len in (0..=260).chain([319, 320, 321, 511, 512, 513]).rev() {
        for label_len in [1, 7, 62] {
            let name = filler(len, label_len);
            checker.check(&name.to_ascii_uppercase());
            for (before, after) in
                [("", ""), ("", "."), ("*.", ""), ("*.", "."), (".", ""), ("", ".."), ("", "!")]
            {
                checker.check(&[before.as_bytes(), &name, after.as_bytes()].concat());
            }
        }
    }
    checker.check_as_text(&filler(65_536 + 20, 9));
}

#[test]
fn a_label_may_have_63_bytes_at_every_offset() {
    let mut checker = Checker::new();
    for label_len in [62, 63, 64, 65, 127, 128] {
        let label = filler(label_len, label_len);
        for head_len in 0..=254 - label_len {
            for tail_len in [0, 1, 252usize.saturating_sub(head_len + label_len + 1)] {
                let mut parts = vec![filler(head_len, 30), label.clone(), filler(tail_len, 30)];
                parts.retain(|part| !part.is_empty());
                checker.check(&parts.join(&b'.'));
            }
        }
    }
}

#[test]
fn labels_of_every_pair_of_lengths_change_places() {
    let mut checker = Checker::new();
    for left in 0..=65 {
        for right in 0..=65 {
            checker.check_replacing(&filler(left + 1 + right, 200), left, b".");
        }
    }
}

#[test]
fn one_letter_anywhere_saves_a_last_label_of_digits() {
    let mut checker = Checker::new();
    for len in 1..=64 {
        let digits = Vec::from_iter((b'0'..=b'9').cycle().take(len));
        let with_a_letter = (0..len)
            .flat_map(|at| b"a-_".map(|byte| [&digits[..at], &[byte], &digits[at + 1..]].concat()));
        for label in with_a_letter.chain([digits.clone()]) {
            checker.check(&label);
            checker.check(&[b"host.", &label[..]].concat());
            checker.check(&[&label[..], b".host"].concat());
        }
    }
}

#[test]
fn every_string_of_a_few_telling_bytes_is_judged() {
    const BYTES: &[u8] = b"aA1.*/";
    let mut checker = Checker::new();
    for len in 0..=6 {
        for number in 0..BYTES.len().pow(len) {
            let digit = |place| BYTES[number / BYTES.len().pow(place) % BYTES.len()];
            checker.check(&Vec::from_iter((0..len).map(digit)));
        }
    }
}

#[test]
fn random_names_with_several_faults_are_refused_for_the_first() {
    let mut checker = Checker::new();
    let mut random = Random::new(1);
    let mut outcomes = std::collections::BTreeSet::new();
    for _ in 0..12_000 {
        let most_labels = random.pick(&[3, 6, 20]);
        let labels = random.several(1..=most_labels, |random| {
            let lens = random.pick(&[1..=3, 1..=9, 1..=9, 1..=9, 14..=18, 30..=34, 61..=64]);
            let bytes = if random.one_in(8) { b"0123456789" } else { NORMAL };
            random.several(lens, |random| random.pick(bytes))
        });
        let mut text = labels.join(&b'.');
        for _ in 0..random.pick(&[0, 0, 1, 1, 2, 3]) {
            let edge = [random.pick(EDGES)];
            let inserts = [&edge[..], &edge, b".", b"..", b"*.", "É".as_bytes(), "。".as_bytes()];
            let anywhere = random.below(text.len());
            let at = random.pick(&[0, anywhere, anywhere, text.len()]);
            text.splice(at..at, random.pick(&inserts).iter().copied());
        }
        checker.check(&text);
        outcomes.insert(checker.normalizer.key(&text).err());
    }
    // The outcomes are acceptance, and each refusal except `empty` and `public-suffix`.
    assert_eq!(outcomes.len(), 8, "{outcomes:?}");
}
