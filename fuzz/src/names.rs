//! Fuzzes the parsers of names. The input is tried as a key and as the text of a name. If it has a tab,
//! what follows is a rule of a hunt, which is matched against the name.

use std::hint::black_box;
use std::sync::LazyLock;

use dpk::{Name, Normalizer, SuffixList};
use dpk_reader::hunt::{Hunt, HuntBuilder};
use serde_json::Value;

use crate::fixtures;

static SUFFIX_LIST: LazyLock<SuffixList> =
    LazyLock::new(|| SuffixList::parse(fixtures::files("names/list.dat").remove(0)).unwrap());

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let cases = fixtures::files("names/normalise.ndjson").remove(0);
    for case in serde_json::Deserializer::from_slice(&cases).into_iter::<Value>() {
        if let Some(input) = case.unwrap()["input"].as_str() {
            seeds.push(input.into());
        }
    }
    seeds.push("https://user@www.shop.test:8443/a?b".into());
    seeds.push("paypa1-login.test\tpaypal.com".into());
    seeds.push("xn--pypal-4ve.test\tp?y*".into());
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    if let Ok(name) = Name::from_key(input) {
        assert_eq!(name.key(), input);
        assert_eq!(Name::parse(name.as_str()).as_ref(), Ok(&name));
    }

    // The normaliser has fast paths that `Name` lacks, and the two must agree.
    let normalized_key = Normalizer::new(&SUFFIX_LIST).key(input).map(|(key, _)| key.to_vec());
    let Ok(text) = str::from_utf8(input) else { return false };
    if let Ok(key) = &normalized_key {
        assert_eq!(Name::parse(text).map(|name| name.key()).as_ref(), Ok(key));
    }

    let name_and_rule = text.split_once('\t');
    let name_text = name_and_rule.map_or(text, |(name, _)| name);
    let Ok(name) = dpk_sources::list::parse_name(name_text) else { return false };
    assert_eq!(Name::from_key(&name.key()).as_ref(), Ok(&name));
    assert_eq!(Name::parse(name.as_str()).as_ref(), Ok(&name));

    if let Some((_, rule)) = name_and_rule {
        let builders = [HuntBuilder::matching, HuntBuilder::like, HuntBuilder::excluding]
            .map(|add| add(Hunt::builder(), rule));
        for builder in builders.into_iter().flatten() {
            black_box(builder.build().unwrap().judge(&name));
        }
    }
    normalized_key.is_ok()
}
