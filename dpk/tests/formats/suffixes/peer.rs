//! Where the `publicsuffix` crate departs from the rules, and so why `SuffixList` exists.

use std::collections::{BTreeMap, BTreeSet};

use dpk::{DomainFinder, Name, SuffixList};
use publicsuffix::{IcannList, List, Psl};

use super::{check_against_model, file_of, name};
use crate::real_data;

/// One list, as this crate reads it and as `publicsuffix` does.
struct Both {
    ours: SuffixList,
    icann: IcannList,
    all: List,
}

impl Both {
    fn of(file: String) -> Self {
        let icann = file.parse().unwrap();
        let all = file.parse().unwrap();
        Self { ours: SuffixList::parse(file).unwrap(), icann, all }
    }

    /// Returns our answer and then theirs. The empty string stands for no answer.
    fn domains(&self, name: &Name) -> [String; 2] {
        [self.ours.domain(name).map(String::from).unwrap_or_default(), theirs(&self.icann, name)]
    }

    fn sites(&self, name: &Name) -> [String; 2] {
        [self.ours.site(name).map(String::from).unwrap_or_default(), theirs(&self.all, name)]
    }
}

fn theirs(list: &impl Psl, name: &Name) -> String {
    let domain = list.domain(name.as_str().as_bytes());
    domain.map_or(String::new(), |domain| str::from_utf8(domain.as_bytes()).unwrap().into())
}

#[test]
fn the_peer_lets_a_longer_rule_hide_a_wildcard() {
    let both = Both::of(file_of("*.test deep.b.test", ""));
    assert_eq!(both.domains(&name("a.other.test")), ["a.other.test", "a.other.test"]);
    assert_eq!(both.domains(&name("a.b.test")), ["a.b.test", "b.test"]);
}

#[test]
fn the_peer_lets_private_rules_change_icann_answers() {
    let host = name("a.b.test");
    for (icann, private) in [("*.test", "deep.b.test"), ("*.test", "b.test"), ("b.test", "b.test")]
    {
        assert_eq!(Both::of(file_of(icann, "")).domains(&host), ["a.b.test", "a.b.test"]);
        assert_eq!(Both::of(file_of(icann, private)).domains(&host), ["a.b.test", "b.test"]);
    }
}

#[test]
fn the_peer_takes_lists_that_are_cut_or_misshapen() {
    let sound = file_of("test co.test", "a.test");
    for file in [
        sound[..sound.find("co.test").unwrap()].to_owned(),
        sound.replace("===BEGIN PRIVATE DOMAINS===", ""),
        sound.repeat(2),
        format!("early\n{sound}"),
        format!("{sound}late"),
        file_of("a/b", ""),
    ] {
        assert!(file.parse::<List>().is_ok(), "{file}");
        assert!(SuffixList::parse(file).is_err());
    }
}

/// Returns the rules of `section`, in ASCII.
fn rules_of(section: &str) -> Vec<String> {
    let rules = section.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    Vec::from_iter(rules.map(|rule| {
        let bare = rule.trim_start_matches(['!', '*', '.']);
        rule.replace(bare, name(bare).as_str())
    }))
}

/// Returns each rule's name and parents, each also with one and two labels more.
fn names_around(rules: &[String]) -> BTreeSet<String> {
    let bare = rules.iter().map(|rule| rule.trim_start_matches(['!', '*', '.']));
    let nodes = bare.flat_map(|name| {
        std::iter::successors(Some(name), |name| name.split_once('.').map(|(_, parent)| parent))
    });
    nodes.flat_map(|node| ["", "x0.", "y0.x0."].map(|labels| format!("{labels}{node}"))).collect()
}

/// Groups rules or names by their last two labels.
fn grouped<'a>(items: impl IntoIterator<Item = &'a String>) -> BTreeMap<Vec<&'a str>, Vec<String>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        let last_two = item.trim_start_matches('!').rsplit('.').take(2).collect();
        groups.entry(last_two).or_default().push(item.clone());
    }
    groups
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn names_around_each_real_rule_split_as_the_model_says() {
    let file = real_data::suffix_list();
    let icann = rules_of(file.split("// ===END ICANN").next().unwrap());
    let all = rules_of(&file);
    let list = SuffixList::parse(file).unwrap();
    // The model tries every rule that it is given, so it gets only those that could match.
    let sections = [grouped(&icann), grouped(&all)];
    for (group, names) in grouped(&names_around(&all)) {
        let [icann, all] = sections.each_ref().map(|rules| {
            let near = [&group[..], &[group[0], "*"]].map(|group| rules.get(group));
            Vec::from_iter(near.into_iter().flatten().flatten().cloned())
        });
        check_against_model(&list, &icann, &all, &names);
    }
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn on_the_real_list_the_peer_differs_only_in_sites_where_a_wildcard_is_hidden() {
    let file = real_data::suffix_list();
    let rules = rules_of(&file);
    let both = Both::of(file);
    let mut hidden = 0;
    for text in names_around(&rules) {
        let [domain, their_domain] = both.domains(&name(&text));
        let [site, their_site] = both.sites(&name(&text));
        assert_eq!(domain, their_domain, "{text}");
        if site != their_site {
            assert!(rules.contains(&format!("*.{}", text.split_once('.').unwrap().1)), "{text}");
            assert_eq!(site, "", "{text}");
            hidden += 1;
        }
    }
    assert_eq!(hidden, 21);
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn on_a_sample_of_real_hosts_the_peer_agrees() {
    let both = Both::of(real_data::suffix_list());
    let mut finder = DomainFinder::new(&both.ours);
    let hosts = real_data::text("data/hosts.txt.gz");
    let mut count = 0;
    for name in hosts.lines().step_by(30).filter_map(|line| Name::parse(line).ok()) {
        let [domain, their_domain] = both.domains(&name);
        let [site, their_site] = both.sites(&name);
        assert_eq!(&domain, &their_domain, "{name}");
        assert_eq!(site, their_site, "{name}");
        let found = finder.domain_of(&name.key()).map(|key| Name::from_key(key).unwrap());
        assert_eq!(found.map(String::from).unwrap_or_default(), domain);
        count += 1;
    }
    assert!(count > 100_000);
}
