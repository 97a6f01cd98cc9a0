//! Suffixes, registrable domains and sites. The lists written here are synthetic.

mod model;
mod peer;

use dpk::{DomainFinder, ErrorKind, Name, Normalizer, Refusal, Sha256, SuffixList};

use self::model::Rules;
use crate::names::model::reversed;
use crate::random::Random;
use crate::real_data;

/// Returns a list file with these space-separated rules.
fn file_of(icann: &str, private: &str) -> String {
    let [icann, private] = [icann, private].map(|rules| rules.replace(' ', "\n"));
    format!(
        "// ===BEGIN ICANN DOMAINS===\n{icann}\n// ===END ICANN DOMAINS===\n\
         // ===BEGIN PRIVATE DOMAINS===\n{private}\n// ===END PRIVATE DOMAINS===\n"
    )
}

pub(crate) fn list_of(icann: &str, private: &str) -> SuffixList {
    SuffixList::parse(file_of(icann, private)).unwrap()
}

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

/// Returns four labels: so few that rules and names meet, and so alike that a careless comparison
/// takes one for another.
fn similar_labels(random: &mut Random) -> Vec<String> {
    let len = random.pick(&[1, 1, 1, 2, 3, 4, 6, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47]);
    let stem = random.several(len..=len, |random| random.pick(&['a', 'm', 'z', '_']));
    let stem = String::from_iter(stem);
    let longer = format!("{stem}{}", random.pick(&["-", "0", "a", "-a"]));
    let other_end = format!("{}b", &stem[..len - 1]);
    let other_start = format!("c{}", &stem[1..]);
    vec![stem, longer, other_end, random.pick(&[&other_start, "co"]).into()]
}

fn random_rules(random: &mut Random, labels: &[String]) -> Vec<String> {
    random.several(0..=14, |random| {
        let (mark, depth) = random.pick(&[("", 1..=2), ("", 2..=4), ("*.", 1..=3), ("!", 2..=3)]);
        mark.to_owned() + &random.several(depth, |random| random.pick(labels)).join(".")
    })
}

/// Returns names at, above and below each rule, and some anywhere.
fn names_near(random: &mut Random, labels: &[String], rules: &[String]) -> Vec<String> {
    let mut names = random.several(15..=15, |random| {
        let name = random.several(1..=5, |random| random.pick(labels));
        name.join(".")
    });
    for rule in rules {
        let mut name = rule.trim_start_matches(['!', '*', '.']).to_owned();
        names.extend(name.split_once('.').map(|(_, parent)| parent.to_owned()));
        for _ in 0..4 {
            names.push(name.clone());
            name = format!("{}.{name}", random.pick(labels));
        }
    }
    names.retain(|name| name.len() <= 253);
    names
}

/// Compares every use of `list` with the model, for names in the order given and then in key order.
fn check_against_model(list: &SuffixList, icann: &[String], all: &[String], names: &[String]) {
    let context = || String::from_utf8_lossy(&list.file()[..list.file().len().min(4000)]);
    let mut normalizer = Normalizer::new(list);
    let mut domains = Vec::new();
    for text in names {
        let (suffix, domain) = Rules(icann).suffix_and_domain(text);
        let (_, site) = Rules(all).suffix_and_domain(text);
        let name = name(text);
        let found = [Some(list.suffix(&name)), list.domain(&name), list.site(&name)];
        let expected = [Some(suffix), domain.clone(), site];
        assert_eq!(found.map(|part| part.map(String::from)), expected, "{text}\n{}", context());

        let refusal = if text.contains('.') { Refusal::PublicSuffix } else { Refusal::NoDot };
        let verdict = if domain.is_some() { Ok(()) } else { Err(refusal) };
        let key = reversed(text.as_bytes());
        assert_eq!(normalizer.key(text.as_bytes()).map(drop), verdict, "{text}\n{}", context());
        assert_eq!(normalizer.check_key(&key), verdict, "{text}\n{}", context());
        domains.push((key, domain.map(|domain| reversed(domain.as_bytes()))));
    }

    let mut sorted = domains.clone();
    sorted.sort();
    let mut finder = DomainFinder::new(list);
    for (key, domain) in domains.iter().chain(&sorted).chain(sorted.iter().rev()) {
        let shown = key.escape_ascii();
        assert_eq!(finder.domain_of(key), domain.as_deref(), "{shown}\n{}", context());
    }
}

#[test]
fn random_lists_split_names_as_the_standard_algorithm_does() {
    let mut random = Random::new(2);
    for _ in 0..300 {
        let labels = similar_labels(&mut random);
        let [icann, private] = [(); 2].map(|()| random_rules(&mut random, &labels));
        let all = [&icann[..], &private].concat();
        let names = names_near(&mut random, &labels, &all);
        check_against_model(&list_of(&icann.join(" "), &private.join(" ")), &icann, &all, &names);
    }
}

#[test]
fn top_level_labels_of_every_length_are_told_apart() {
    for len in 1..=63 {
        let tld = "t".repeat(len);
        let rules = [format!("co.{tld}"), format!("*.any.{tld}"), format!("{tld}.x")];
        let others = (0..len).map(|at| format!("{}u{}", &tld[..at], &tld[at + 1..]));
        let tlds = others.chain((1..=63).map(|len| "t".repeat(len)));
        let names =
            Vec::from_iter(tlds.flat_map(|tld| {
                [format!("co.{tld}"), format!("a.b.any.{tld}"), format!("{tld}.x")]
            }));
        check_against_model(&list_of(&rules.join(" "), ""), &rules, &rules, &names);
    }
}

#[test]
fn the_finder_takes_any_bytes_and_gives_only_their_start() {
    let list = list_of("a.a *.b !a.b", "");
    let mut finder = DomainFinder::new(&list);
    let mut random = Random::new(3);
    for _ in 0..5000 {
        let key = random.several(0..=8, |random| random.pick(b"ab..\0\xff"));
        let domain = finder.domain_of(&key);
        assert!(key.starts_with(domain.unwrap_or_default()));
        assert_eq!(domain, DomainFinder::new(&list).domain_of(&key), "{}", key.escape_ascii());
    }
}

#[test]
fn a_rule_ends_at_white_space_and_is_normalised() {
    let file = file_of("CO.Test\tignored.test //comment.test *.商店 !É.商店", "");
    let file = format!("\u{feff}{}", file.replace('\n', "\r\n"));
    let list = SuffixList::parse(file.clone()).unwrap();
    for (text, suffix) in [
        ("a.co.test", "co.test"),
        ("a.ignored.test", "test"),
        ("a.comment.test", "test"),
        ("a.b.商店", "b.xn--czrs0t"),
        ("a.é.商店", "xn--czrs0t"),
    ] {
        assert_eq!(list.suffix(&name(text)), suffix);
    }
    assert_eq!(list.file(), &file);
    assert_eq!(list.sha256(), Sha256::of(file.as_bytes()));
}

#[test]
fn the_version_is_read_from_its_comment() {
    let version =
        |line| SuffixList::parse(format!("{line}\n{}", file_of("", ""))).unwrap().version();
    assert_eq!(version("// VERSION: 2026-03-04_05-06-07_UTC"), "2026-03-04T05:06:07Z".parse().ok());
    assert_eq!([version("// VERSION: 7"), version("")], [None, None]);
}

#[test]
fn a_faulty_list_is_refused_whole_with_the_place() {
    let sound = file_of("test", "a.test");
    let without = |marker: &str| sound.replace(marker, "");
    let unreadable = ["!test", "!*.a.test", "a..test", "a.test.", "a.*.test", "*", "a/b", "xn--é"];
    let unreadable = unreadable.map(|rule| (file_of("", rule), "line 5: the rule"));
    let others = [
        (String::new(), "===BEGIN ICANN DOMAINS=== is missing"),
        (without("===END PRIVATE DOMAINS==="), "===END PRIVATE DOMAINS=== is missing"),
        (without("===END ICANN DOMAINS==="), "line 4: ===BEGIN PRIVATE DOMAINS=== is misplaced"),
        (without("===BEGIN PRIVATE DOMAINS==="), "line 5: the rule \"a.test\" is outside"),
        (sound.repeat(2), "line 7: ===BEGIN ICANN DOMAINS=== is misplaced"),
        (format!("early\n{sound}"), "line 1: the rule \"early\" is outside"),
        (format!("{sound}late"), "line 7: the rule \"late\" is outside"),
        (sound.clone() + &" ".repeat(SuffixList::MAX_BYTES), "it is over"),
    ];
    for (file, says) in unreadable.into_iter().chain(others) {
        let error = SuffixList::parse(file).expect_err(says);
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.to_string().contains(says), "{error}");
    }
    assert!(SuffixList::parse([b"// \xe9\n", sound.as_bytes()].concat()).is_err());
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn the_lists_own_cases_pass() {
    let list = SuffixList::parse(real_data::suffix_list()).unwrap();
    let cases = real_data::text("data/psl/tests.txt");
    let cases = cases.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    let mut count = 0;
    let mut private = Vec::new();
    for (text, expected) in cases.map(|line| line.split_once(' ').unwrap()) {
        let expected = (expected != "null").then(|| name(expected));
        let parsed = Name::parse(text).ok();
        // The cases know no sections, so what they call a domain is a site.
        assert_eq!(parsed.as_ref().and_then(|name| list.site(name)), expected, "{text}");
        if parsed.and_then(|name| list.domain(&name)) != expected {
            private.push(text);
        }
        count += 1;
    }
    assert_eq!(count, 78);
    assert_eq!(private, ["uk.com", "example.uk.com", "b.example.uk.com", "a.b.example.uk.com"]);
}
