//! Fuzzes the parser of the Public Suffix List. A list that parses is then asked about its own rules.

use dpk::{DomainFinder, Name, SuffixList};

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = fixtures::files("names/list.dat");
    seeds.extend(fixtures::files("names/invalid"));
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    let Ok(list) = SuffixList::parse(input.to_vec()) else { return false };
    let mut finder = DomainFinder::new(&list);
    // With a letter for each mark of a wildcard or an exception, a rule becomes a name.
    let rules = String::from_utf8_lossy(input).replace(['*', '!'], "x");
    for rule in rules.lines() {
        for text in [rule, &format!("b.a.{rule}")] {
            if let Ok(name) = Name::parse(text) {
                check_name(&list, &mut finder, &name);
            }
        }
    }
    true
}

fn check_name(list: &SuffixList, finder: &mut DomainFinder<'_>, name: &Name) {
    let suffix = list.suffix(name);
    assert!(name.as_str().ends_with(suffix.as_str()));

    // A domain is its suffix and one more label, so only a suffix has none.
    let domain = list.domain(name);
    assert_eq!(domain.is_none(), *name == suffix);
    if let Some(domain) = &domain {
        let (_, after_first_label) = domain.as_str().split_once('.').unwrap();
        assert_eq!(after_first_label, suffix.as_str());
    }

    let domain_key = domain.map(|domain| domain.key());
    assert_eq!(finder.domain_of(&name.key()), domain_key.as_deref());

    if let Some(site) = list.site(name) {
        assert!(name.as_str().ends_with(site.as_str()));
    }
}
