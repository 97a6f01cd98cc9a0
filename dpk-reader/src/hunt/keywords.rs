//! Substrings and globs, all found in one pass.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use aho_corasick::AhoCorasick;
use dpk::Result;
use wildcard::Wildcard;

use super::{Places, automaton, unusable};
use crate::answer::{Hit, HitKind};

#[derive(Debug)]
pub(super) struct Keyword {
    pub(super) rule: Arc<str>,
    /// What every match holds.
    literal: String,
    glob: Option<Wildcard<'static, char>>,
}

pub(super) struct Keywords {
    literals: AhoCorasick,
    places: Places,
    keywords: Vec<Keyword>,
}

impl Keyword {
    pub(super) fn new(rule: Arc<str>, text: &str) -> Result<Self> {
        let literal = text.split(['*', '?']).max_by_key(|it| it.len()).unwrap_or_default();
        let glob = (literal != text).then(|| Wildcard::from_owned(Vec::from_iter(text.chars())));
        Ok(Self {
            glob: glob.transpose().map_err(|error| unusable(&rule, error))?,
            literal: literal.into(),
            rule,
        })
    }
}

impl Keywords {
    pub(super) fn new(keywords: Vec<Keyword>) -> Result<Self> {
        let (literals, places) = automaton(&Vec::from_iter(keywords.iter().map(|it| &it.literal)))?;
        Ok(Self { literals, places, keywords })
    }

    #[inline]
    pub(super) fn find(&self, name: &str, unicode: Option<&str>, hits: &mut Vec<Hit>) {
        for text in [name].into_iter().chain(unicode).filter(|text| self.literals.is_match(text)) {
            let mut found =
                Vec::from_iter(self.literals.find_overlapping_iter(text).map(|it| it.pattern()));
            found.sort_unstable();
            found.dedup();
            for &place in found.into_iter().flat_map(|it| &self.places[it.as_usize()]) {
                let Keyword { rule, glob, .. } = &self.keywords[place];
                let kind = match glob {
                    Some(glob) if glob.is_match(&Vec::from_iter(text.chars())) => HitKind::Glob,
                    Some(_) => continue,
                    None => HitKind::Substring,
                };
                hits.push(Hit { rule: rule.clone(), kind });
            }
        }
    }
}
