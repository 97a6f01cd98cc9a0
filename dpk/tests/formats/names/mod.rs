//! Normalisation and keys, case by case. Every name here is synthetic.

mod idna;
pub(crate) mod model;
mod sweeps;

use std::collections::BTreeSet;

use dpk::record::KeyFlags;
use dpk::{ErrorKind, Name, Normalizer, Refusal, SuffixList};

use crate::suffixes::list_of;

fn list() -> SuffixList {
    list_of("co.test *.wild !free.wild 商店.test", "pages.test")
}

#[test]
fn accepted_text_gives_its_normal_form() {
    let exact = KeyFlags::EXACT;
    let wildcard = KeyFlags::WILDCARD;
    let list = list();
    let mut normalizer = Normalizer::new(&list);
    for (text, normal, flags) in [
        ("a.test", "a.test", exact),
        ("Mail.SHOP.Test.", "mail.shop.test", exact),
        ("*.Shop.test.", "shop.test", wildcard),
        ("_sip._tcp.-a-.test", "_sip._tcp.-a-.test", exact),
        ("xn--.xn--0.test", "xn--.xn--0.test", exact),
        ("203.0.113.9.test", "203.0.113.9.test", exact),
        ("9.0xf", "9.0xf", exact),
        ("a.1-1", "a.1-1", exact),
        ("pages.test", "pages.test", exact),
        ("free.wild", "free.wild", exact),
        ("*.CAFÉ.test.", "xn--caf-dma.test", wildcard),
        ("_a.cafe\u{301}.test", "_a.xn--caf-dma.test", exact),
        ("ｓｈｏｐ。test", "shop.test", exact),
        ("so\u{ad}ft.test", "soft.test", exact),
        ("faß.test", "xn--fa-hia.test", exact),
        ("a.商店.test", "a.xn--czrs0t.test", exact),
    ] {
        let (name, found) = normalizer.name(text).expect(text);
        assert_eq!(name.as_str(), normal, "{text}");
        assert_eq!(found, flags, "{text}");
        assert_eq!(Name::parse(text), Ok(name));
    }
}

#[test]
fn refused_text_gives_the_first_rule_that_it_breaks() {
    use Refusal::*;

    let label = "a".repeat(64);
    let name = "a.".repeat(126) + "aa";
    let cases: [(Refusal, &[&str]); 9] = [
        (Empty, &["", ".", "*.."]),
        (
            Charset,
            &[
                "*",
                "*.",
                "*.*.a.test",
                "a.*.test",
                "*a.test",
                " a.test",
                "a.test\n",
                "a.test:80",
                "a%62.test",
                "é%62.test",
                "é@a.test",
                "＊.é.test",
                "a b..test",
                "é..a b",
                &format!("{}!.test", &label[1..]),
                &format!("{name}!"),
            ],
        ),
        (Idn, &["a？b.test", "a％62.test", "xn--é.test", "xn--0.é.test", "é.9", "é.0xf", "\u{ad}"]),
        (
            LabelEmpty,
            &["..", ".a.test", "a..test", "a.test..", "*..test", "é..test", "a.test。", "a..b c"],
        ),
        (
            LabelLong,
            &[&label, &format!("a.{label}"), &format!("{label}!"), &format!("{name}.{label}")],
        ),
        (NameLong, &[&name, &format!("{name}."), &format!("{name}.9"), &"é.".repeat(32)]),
        (NoDot, &["test", "test.", "*.test", "9", "é"]),
        (NumericTld, &["203.0.113.9", "*.a.0", "a.99999999999999999999.", "２０３.０.１１３.９"]),
        (PublicSuffix, &["co.test", "*.CO.test.", "any.wild", "商店.test", "xn--czrs0t.test"]),
    ];
    assert_eq!(cases.map(|(refusal, _)| refusal), Refusal::ALL);
    let list = list();
    let mut normalizer = Normalizer::new(&list);
    for (refusal, texts) in cases {
        for text in texts {
            assert_eq!(normalizer.key(text.as_bytes()), Err(refusal), "{text:?}");
        }
    }
}

#[test]
fn bytes_that_are_not_utf8_are_outside_the_charset() {
    assert_eq!(Normalizer::new(&list()).key(b"caf\xe9.test"), Err(Refusal::Charset));
}

#[test]
fn lengths_are_those_after_conversion() {
    let ignored = "\u{ad}".repeat(300);
    assert_eq!(Name::parse(&format!("a{ignored}.test")).unwrap(), "a.test");
    // Punycode spends seven bytes on the first of these letters, and one on each of the others.
    assert_eq!(Name::parse(&"é".repeat(57)).unwrap().as_str().len(), 63);
    assert_eq!(Name::parse(&"é".repeat(58)), Err(Refusal::LabelLong));
}

#[test]
fn a_name_may_be_a_suffix_or_one_label() {
    for (text, key) in [("Test.", "test"), ("*.co.test", "test.co"), ("9", "9")] {
        assert_eq!(Name::parse(text).unwrap().key(), key.as_bytes());
    }
}

#[test]
fn an_unreadable_name_is_quoted_with_the_reason() {
    let error = "a..\u{1b}".parse::<Name>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert_eq!(error.to_string(), r#""a..\u{1b}" is not a name: it has an empty label"#);
    let explanations = BTreeSet::from_iter(Refusal::ALL.iter().map(|each| each.explanation()));
    assert_eq!(explanations.len(), Refusal::ALL.len());
}

#[test]
fn json_holds_a_name_in_normal_form() {
    let name: Name = serde_json::from_str(r#""WWW.a.test.""#).unwrap();
    assert_eq!(serde_json::to_string(&name).unwrap(), r#""www.a.test""#);
    assert!(serde_json::from_str::<Name>(r#""a b""#).is_err());
}
