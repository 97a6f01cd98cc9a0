//! Names that could pass for a brand's.
//!
//! A long brand counts anywhere in a label. A short one is within too many words, as `ups` is in
//! `groups`, and counts only as a word of its own.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use aho_corasick::AhoCorasick;
use dpk::{Name, Result};

use super::looks::{self, shape};
use super::typos::{self, Typos};
use super::words::{self, Cuts, Piece};
use super::{Places, automaton, parents, unusable};
use crate::answer::{Hit, HitKind};

const LONG: usize = 6;
/// A brand that is one of these ends many a lure, as in `banking`.
const ENDINGS: [&str; 11] = ["al", "ed", "ee", "er", "ers", "es", "ing", "ion", "ity", "ly", "or"];
/// The labels that many countries put before their own.
const SECOND_LEVELS: [&str; 9] = ["ac", "co", "com", "edu", "go", "gov", "ne", "net", "org"];

#[derive(Debug)]
pub(super) struct Brand {
    pub(super) rule: Arc<str>,
    /// Its letters and digits.
    word: String,
    /// The same in ASCII, or empty if it is of another script.
    latin: String,
    shape: Vec<u8>,
    own_domain: Option<Name>,
}

pub(super) struct Brands {
    /// Those in Latin letters, like the next two.
    brands: Vec<Brand>,
    /// Theirs, and then those of the lures, so that one pass clears most labels of both.
    shapes: AhoCorasick,
    places: Places,
    typos: Typos,
    /// Of the others, only the very word is sought.
    others: Vec<Brand>,
}

/// One label of a name.
#[derive(Clone, Copy)]
struct Label<'a> {
    written: &'a str,
    latin: &'a str,
}

impl Brand {
    pub(super) fn new(rule: Arc<str>, text: &str) -> Result<Self> {
        let own_domain = text.contains('.').then(|| text.parse::<Name>()).transpose()?;
        let text = own_domain.as_ref().map_or(text.into(), |name| {
            looks::decoded(name.as_str()).unwrap_or(name.clone().into())
        });
        let labels = Vec::from_iter(text.rsplit('.'));
        let depth = match labels[..] {
            [country, second, _, ..] if country.len() == 2 && SECOND_LEVELS.contains(&second) => 2,
            _ => labels.len().min(2) - 1,
        };
        // `www.example.com` stands for `example.com`.
        let own_domain = own_domain
            .as_ref()
            .and_then(|name| parents(name.as_str()).find(|it| it.matches('.').count() == depth));
        let label = labels[depth];
        let own_domain = own_domain.map(str::parse).transpose()?;
        let word = String::from_iter(
            label.chars().filter(|it| !it.is_ascii() || it.is_ascii_alphanumeric()),
        );
        if word.chars().count() < 2 || looks::latin(&word).len() > 63 {
            return Err(unusable(&rule, "a brand has 2 to 63 letters and digits"));
        }
        let latin = Some(looks::latin(&word))
            .filter(|it| it.bytes().all(|it| it.is_ascii_alphanumeric()))
            .unwrap_or_default();
        Ok(Self {
            rule,
            shape: shape(latin.as_bytes(), &mut [0; _]).into(),
            word,
            latin,
            own_domain,
        })
    }

    /// How `label`, whose shape holds the brand's, passes for it.
    fn within(&self, label: Label<'_>) -> Option<HitKind> {
        if self.latin.len() >= LONG {
            let is_plain = label.written.replace(['-', '_'], "").contains(&self.word);
            return Some(if is_plain { HitKind::Brand } else { HitKind::LookAlike });
        }
        let mut best = None;
        Cuts::of(label.latin, true).for_each_piece(label.latin, |piece| {
            if shape(piece.text.as_bytes(), &mut [0; _]) == self.shape {
                best = best.into_iter().chain(self.as_word(piece, label)).min();
            }
        });
        best
    }

    fn as_word(&self, piece: Piece<'_>, label: Label<'_>) -> Option<HitKind> {
        let is_disguised = piece.text != self.latin;
        let is_chance = if piece.follows_lure && ENDINGS.contains(&piece.text) {
            true
        } else if !is_disguised || piece.text == label.latin && !piece.text.contains('-') {
            false
        } else {
            // Three letters in disguise turn up in random strings.
            let is_telling = piece.stands_alone && self.latin.len() > 3;
            piece.text.contains('-') || !(is_telling || words::has_lure(label.latin))
        };
        let is_plain = !is_disguised && label.written.contains(&self.word);
        (!is_chance).then_some(if is_plain { HitKind::Brand } else { HitKind::LookAlike })
    }

    fn is_mistyped_as(&self, piece: Piece<'_>, label: Label<'_>) -> bool {
        let is_likely = || match self.latin.len() {
            LONG.. => piece.stands_alone || words::has_lure(label.latin),
            // An edit away from five letters is most often another word.
            _ => {
                piece.stands_alone
                    && (typos::is_stutter(piece.text, &self.latin)
                        || label.latin.split(piece.text).any(words::has_lure))
            }
        };
        typos::is_typo(piece.text, &self.latin) && !words::is_ordinary(piece.text) && is_likely()
    }
}

impl Brands {
    pub(super) fn new(all: Vec<Brand>) -> Result<Self> {
        let (others, brands): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| it.latin.is_empty());
        let lures = words::lures().map(|it| shape(it.as_bytes(), &mut [0; _]).to_vec());
        let (shapes, places) =
            automaton(&Vec::from_iter(brands.iter().map(|it| it.shape.clone()).chain(lures)))?;
        let typos = Typos::new((0..).zip(brands.iter().map(|it| &it.latin[..])));
        Ok(Self { brands, shapes, places, typos, others })
    }

    pub(super) fn find(&self, name: &str, unicode: Option<&str>, hits: &mut Vec<Hit>) {
        let mut report = |brand: &Brand, kind| {
            if brand.own_domain.as_ref().is_none_or(|own| parents(name).all(|it| *own != it)) {
                hits.push(Hit { rule: brand.rule.clone(), kind });
            }
        };
        // A top-level domain is not its holder's choice.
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
            self.others
                .iter()
                .filter(|it| written.contains(&it.word))
                .for_each(|it| report(it, HitKind::Brand));
        }
    }

    #[inline]
    fn find_in(&self, label: Label<'_>, report: &mut impl FnMut(&Brand, HitKind)) {
        let mut buffer = [0; _];
        let whole = shape(label.latin.as_bytes(), &mut buffer);
        let mut may_have_lure = false;
        let found = self.shapes.find_overlapping_iter(whole);
        for &place in found.flat_map(|it| &self.places[it.pattern().as_usize()]) {
            match self.brands.get(place) {
                Some(brand) => brand.within(label).into_iter().for_each(|kind| report(brand, kind)),
                None => may_have_lure = true,
            }
        }
        Cuts::of(label.latin, may_have_lure).for_each_piece(label.latin, |piece| {
            if piece.text.len() + 1 >= typos::MIN_LEN {
                self.typos.for_each_near(piece.text, |number| {
                    if self.brands[number].is_mistyped_as(piece, label) {
                        report(&self.brands[number], HitKind::Typo);
                    }
                });
            }
        });
    }
}
