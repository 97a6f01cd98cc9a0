//! A Public Suffix List, which is then asked about its own rules.

use dpk::{DomainFinder, Name, SuffixList};

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    [fixtures::files("names/list.dat"), fixtures::files("names/invalid")].concat()
}

pub(crate) fn check(input: &[u8]) -> bool {
    let Ok(list) = SuffixList::parse(input.to_vec()) else { return false };
    let mut finder = DomainFinder::new(&list);
    let rules = String::from_utf8_lossy(input).replace(['*', '!'], "x");
    let names = rules.lines().flat_map(|rule| [rule.into(), format!("b.a.{rule}")]);
    for name in names.filter_map(|text| Name::parse(&text).ok()) {
        let suffix = list.suffix(&name);
        let domain = list.domain(&name);
        assert!(name.as_str().ends_with(suffix.as_str()));
        assert_eq!(
            domain.as_ref().map(|it| it.as_str().split_once('.').unwrap().1),
            (name != suffix).then(|| suffix.as_str())
        );
        assert_eq!(finder.domain_of(&name.key()), domain.map(|it| it.key()).as_deref());
        assert!(list.site(&name).is_none_or(|site| name.as_str().ends_with(site.as_str())));
    }
    true
}
