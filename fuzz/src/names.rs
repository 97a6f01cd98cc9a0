//! A name as text and as a key, and a hunt's rule. A tab parts a name from a rule.

use std::hint::black_box;
use std::sync::LazyLock;

use dpk::{Name, Normalizer, SuffixList};
use dpk_reader::hunt::Hunt;
use serde_json::Value;

use crate::fixtures;

static LIST: LazyLock<SuffixList> =
    LazyLock::new(|| SuffixList::parse(fixtures::files("names/list.dat").remove(0)).unwrap());

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let cases = fixtures::files("names/normalise.ndjson").remove(0);
    let cases = serde_json::Deserializer::from_slice(&cases).into_iter::<Value>();
    let inputs = cases.filter_map(|case| Some(case.unwrap()["input"].as_str()?.into()));
    let more = "https://user@www.shop.test:8443/a?b\npaypa1-login.test\tpaypal.com\nxn--pypal-4ve.test\tp?y*";
    inputs.chain(fixtures::lines(more)).collect()
}

pub(crate) fn check(input: &[u8]) -> bool {
    if let Ok(name) = Name::from_key(input) {
        assert_eq!((&name.key()[..], Name::parse(name.as_str())), (input, Ok(name.clone())));
    }
    // The normaliser has fast paths that `Name` lacks.
    let key = Normalizer::new(&LIST).key(input).map(|(key, _)| key.to_vec());
    let Ok(text) = str::from_utf8(input) else { return false };
    if let Ok(key) = &key {
        assert_eq!(Name::parse(text).map(|name| name.key()).as_ref(), Ok(key));
    }

    let (text, rule) = text.split_once('\t').unzip();
    let Ok(name) = dpk_sources::list::parse_name(text.unwrap_or(&String::from_utf8_lossy(input)))
    else {
        return false;
    };
    assert_eq!(Name::from_key(&name.key()).as_ref(), Ok(&name));
    assert_eq!(Name::parse(name.as_str()).as_ref(), Ok(&name));
    let hunts =
        rule.into_iter().flat_map(|it| [Hunt::builder().matching(it), Hunt::builder().like(it)]);
    for hunt in hunts.flatten() {
        black_box(hunt.build().unwrap().judge(&name));
    }
    key.is_ok()
}
