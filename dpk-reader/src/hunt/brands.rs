//! Names that could pass for a brand's.
//!
//! A long brand counts anywhere in a label. A short one occurs inside too many words, as `ups` does
//! in `groups`, and counts only as a word of its own.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use aho_corasick::AhoCorasick;
use dpk::{Name, Result};

use super::looks::{self, shape};
use super::typos::{self, Typos};
use super::words::{self, Boundaries, Fragment};
use super::{RulesByPattern, automaton, parents, unusable};
use crate::answer::{Hit, HitKind};

/// A brand of at least this many letters counts anywhere in a label.
const LONG_BRAND: usize = 6;
/// Endings of English words. A brand that is one of these often follows a lure by chance, as `ing`
/// does in `banking`.
const ENDINGS: [&str; 11] = ["al", "ed", "ee", "er", "ers", "es", "ing", "ion", "ity", "ly", "or"];
/// The labels that many countries put before their top-level domain, as in `co.uk`.
const SECOND_LEVELS: [&str; 9] = ["ac", "co", "com", "edu", "go", "gov", "ne", "net", "org"];

#[derive(Debug)]
pub(super) struct Brand {
    pub(super) rule: Arc<str>,
    /// The brand's letters and digits.
    word: String,
    /// The word spelled in ASCII, or empty if it is of another script.
    latin: String,
    shape: Vec<u8>,
    /// The brand's own domain, whose names are never reported.
    own_domain: Option<Name>,
}

pub(super) struct Brands {
    /// The brands that can be spelled in ASCII. The next three fields are made from these.
    brands: Vec<Brand>,
    /// Finds the shapes of the brands and of the lures, so that one pass rules out both for most
    /// labels.
    shapes: AhoCorasick,
    /// For each pattern of `shapes`, the numbers of its brands. A number past the last brand is a
    /// lure.
    brands_by_shape: RulesByPattern,
    typos: Typos,
    /// The brands in other scripts, which are only found as they are written.
    non_latin: Vec<Brand>,
}

/// One label of a name.
#[derive(Clone, Copy)]
struct Label<'a> {
    written: &'a str,
    latin: &'a str,
}

impl Brand {
    pub(super) fn new(rule: Arc<str>, text: &str) -> Result<Self> {
        let given_domain = if text.contains('.') { Some(text.parse::<Name>()?) } else { None };
        let text = match &given_domain {
            Some(name) => looks::decoded(name.as_str()).unwrap_or_else(|| name.as_str().into()),
            None => text.into(),
        };
        let labels: Vec<&str> = text.rsplit('.').collect();
        let suffix_labels = count_suffix_labels(&labels);

        // `www.example.com` stands for `example.com`.
        let own_domain = given_domain.as_ref().and_then(|name| {
            parents(name.as_str()).find(|parent| parent.matches('.').count() == suffix_labels)
        });
        let own_domain = own_domain.map(str::parse).transpose()?;

        let mut word = String::from(labels[suffix_labels]);
        word.retain(|character| !character.is_ascii() || character.is_ascii_alphanumeric());
        let mut latin = looks::latin(&word);
        if word.chars().count() < 2 || latin.len() > 63 {
            return Err(unusable(&rule, "a brand has 2 to 63 letters and digits"));
        }
        if !latin.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            latin.clear();
        }
        let shape = shape(latin.as_bytes(), &mut [0; _]).to_vec();
        Ok(Self { rule, word, latin, shape, own_domain })
    }

    fn owns(&self, name: &str) -> bool {
        self.own_domain.as_ref().is_some_and(|own| parents(name).any(|parent| *own == parent))
    }

    /// Judges whether and how `label` passes for the brand, given that its shape contains the
    /// brand's.
    fn kind_of_match(&self, label: Label<'_>) -> Option<HitKind> {
        if self.latin.len() >= LONG_BRAND {
            let is_plain = label.written.replace(['-', '_'], "").contains(&self.word);
            return Some(if is_plain { HitKind::Brand } else { HitKind::LookAlike });
        }
        let mut best = None;
        Boundaries::of(label.latin, true).for_each_fragment(label.latin, |fragment| {
            if shape(fragment.text.as_bytes(), &mut [0; _]) == self.shape {
                best = best.into_iter().chain(self.kind_of_word_match(fragment, label)).min();
            }
        });
        best
    }

    /// Judges a fragment that has the shape of this brand, which is a short one.
    fn kind_of_word_match(&self, fragment: Fragment<'_>, label: Label<'_>) -> Option<HitKind> {
        let is_disguised = fragment.text != self.latin;
        let is_chance = if fragment.follows_lure && ENDINGS.contains(&fragment.text) {
            true
        } else if !is_disguised || fragment.text == label.latin && !fragment.text.contains('-') {
            false
        } else {
            // Three letters in disguise turn up in random strings.
            let is_distinctive = fragment.stands_alone && self.latin.len() > 3;
            fragment.text.contains('-') || !(is_distinctive || words::has_lure(label.latin))
        };
        let is_plain = !is_disguised && label.written.contains(&self.word);
        (!is_chance).then_some(if is_plain { HitKind::Brand } else { HitKind::LookAlike })
    }

    fn is_mistyped_as(&self, fragment: Fragment<'_>, label: Label<'_>) -> bool {
        let is_likely = || match self.latin.len() {
            LONG_BRAND.. => fragment.stands_alone || words::has_lure(label.latin),
            // An edit away from five letters is most often another word.
            _ => {
                fragment.stands_alone
                    && (typos::has_doubled_letter(fragment.text, &self.latin)
                        || label.latin.split(fragment.text).any(words::has_lure))
            }
        };
        typos::is_typo(fragment.text, &self.latin)
            && !words::is_ordinary(fragment.text)
            && is_likely()
    }
}

/// Guesses how many of `labels`, which start with the top-level domain, are the public suffix. A
/// hunt has no suffix list, and a brand without a dot has no suffix.
fn count_suffix_labels(labels: &[&str]) -> usize {
    match labels {
        [country, second, _, ..] if country.len() == 2 && SECOND_LEVELS.contains(second) => 2,
        [_, _, ..] => 1,
        _ => 0,
    }
}

impl Brands {
    pub(super) fn new(all: Vec<Brand>) -> Result<Self> {
        let (non_latin, brands): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|brand| brand.latin.is_empty());
        let mut patterns: Vec<_> = brands.iter().map(|brand| brand.shape.clone()).collect();
        patterns.extend(words::lures().map(|lure| shape(lure.as_bytes(), &mut [0; _]).to_vec()));
        let (shapes, brands_by_shape) = automaton(&patterns)?;
        let typos = Typos::new((0..).zip(brands.iter().map(|brand| brand.latin.as_str())));
        Ok(Self { brands, shapes, brands_by_shape, typos, non_latin })
    }

    /// Adds a hit for each brand that a label of `name` passes for.
    pub(super) fn find(&self, name: &str, unicode: Option<&str>, hits: &mut Vec<Hit>) {
        let mut report = |brand: &Brand, kind| {
            if !brand.owns(name) {
                hits.push(Hit { rule: brand.rule.clone(), kind });
            }
        };
        // The last label is skipped, because a name's holder does not choose its top-level domain.
        let mut rest = unicode.unwrap_or(name);
        while let Some(dot) = rest.bytes().position(|byte| byte == b'.') {
            let written = &rest[..dot];
            rest = &rest[dot + 1..];
            if unicode.is_none() {
                self.find_in(Label { written, latin: written }, &mut report);
                continue;
            }
            let latin = looks::latin(written);
            self.find_in(Label { written, latin: &latin[..latin.len().min(63)] }, &mut report);
            for brand in &self.non_latin {
                if written.contains(&brand.word) {
                    report(brand, HitKind::Brand);
                }
            }
        }
    }

    #[inline]
    fn find_in(&self, label: Label<'_>, report: &mut impl FnMut(&Brand, HitKind)) {
        let mut buffer = [0; _];
        let label_shape = shape(label.latin.as_bytes(), &mut buffer);
        let mut may_have_lure = false;
        let matches = self.shapes.find_overlapping_iter(label_shape);
        for &number in matches.flat_map(|found| &self.brands_by_shape[found.pattern().as_usize()]) {
            let Some(brand) = self.brands.get(number) else {
                may_have_lure = true;
                continue;
            };
            if let Some(kind) = brand.kind_of_match(label) {
                report(brand, kind);
            }
        }
        Boundaries::of(label.latin, may_have_lure).for_each_fragment(label.latin, |fragment| {
            if fragment.text.len() + 1 >= typos::MIN_LEN {
                self.typos.for_each_near(fragment.text, |number| {
                    if self.brands[number].is_mistyped_as(fragment, label) {
                        report(&self.brands[number], HitKind::Typo);
                    }
                });
            }
        });
    }
}
