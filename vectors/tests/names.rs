//! Generates `vectors/names` from answers that are worked out from `spec/names.md`, and holds the
//! code to them.

mod names {
    pub(crate) mod cases;
}

use std::collections::BTreeSet;

use dpk::{KeyRange, Name, Normalizer, Refusal, SuffixList};
use names::cases::{self, LIST, RANGES, SPLITS};
use serde_json::{Value, json};

fn list() -> SuffixList {
    SuffixList::parse(LIST).unwrap()
}

fn ndjson(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

#[test]
fn each_accepted_input_has_its_key_and_flags() {
    let list = list();
    let mut normalizer = Normalizer::new(&list);
    for (input, key, flags) in cases::accepted() {
        let found = normalizer.key(input.as_bytes()).map(|(key, flags)| (key, flags.bits()));
        assert_eq!(found, Ok((key.as_bytes(), flags)), "{input:?}");
    }
}

#[test]
fn each_refused_input_has_its_reason_and_each_reason_an_input() {
    let list = list();
    let mut normalizer = Normalizer::new(&list);
    let mut covered = BTreeSet::new();
    for (input, reason) in cases::refused() {
        let refusal = normalizer.key(input.as_bytes()).expect_err(&input);
        assert_eq!(refusal.as_str(), reason, "{input:?}");
        covered.insert(refusal);
    }
    assert_eq!(Vec::from_iter(covered), Refusal::ALL);
}

#[test]
fn each_name_has_its_suffix_domain_and_site() {
    let list = list();
    for &(text, suffix, domain, site) in SPLITS {
        let name = text.parse().unwrap();
        assert_eq!(list.suffix(&name), suffix, "{text}");
        assert_eq!(list.domain(&name).as_ref().map(Name::as_str), domain, "{text}");
        assert_eq!(list.site(&name).as_ref().map(Name::as_str), site, "{text}");
    }
}

#[test]
fn each_faulty_list_is_refused() {
    for (name, file) in cases::faulty_lists() {
        assert!(SuffixList::parse(file).is_err(), "{name}");
    }
}

#[test]
fn each_range_holds_the_keys_meant() {
    assert!(cases::KEYS.is_sorted());
    for &(name, start, end, inside) in RANGES {
        let range = KeyRange::below(&name.parse().unwrap());
        assert_eq!(range, KeyRange::new(start..end));
        let found = cases::KEYS.iter().filter(|key| range.contains(key.as_bytes()));
        assert!(found.eq(inside), "{name}");
    }
}

#[test]
fn the_files_are_current() {
    let accepted = cases::accepted()
        .into_iter()
        .map(|(input, key, flags)| json!({"input": input, "key": key, "flags": flags}));
    let refused =
        cases::refused().map(|(input, reason)| json!({"input": input, "refusal": reason}));
    let splits = SPLITS.iter().map(|(name, suffix, domain, site)| {
        json!({"name": name, "suffix": suffix, "domain": domain, "site": site})
    });
    let ranges = RANGES.iter().map(|(name, start, end, inside)| {
        json!({"name": name, "start": start, "end": end, "inside": inside})
    });
    let files = [
        ("list.dat", LIST.to_owned()),
        ("normalise.ndjson", ndjson(accepted.chain(refused))),
        ("suffixes.ndjson", ndjson(splits)),
        ("keys.txt", cases::KEYS.join("\n") + "\n"),
        ("ranges.ndjson", ndjson(ranges)),
    ];
    let files = files.map(|(path, text)| (path.to_owned(), text.into_bytes()));
    let faulty = cases::faulty_lists().map(|(name, file)| (format!("invalid/{name}.dat"), file));
    dpk_vectors::hold_current("names", files.into_iter().chain(faulty));
}
