//! Filters for those who look for abuse: keywords, look-alikes of a brand, and names to leave out.
//!
//! ```
//! use dpk_reader::answer::HitKind;
//! use dpk_reader::hunt::Hunt;
//!
//! let hunt = Hunt::builder()
//!     .like("paypal.com")?
//!     .matching("*-login.*")?
//!     .exclude("example.org".parse()?)
//!     .build()?;
//!
//! let kind_of = |name: &str| Some(hunt.judge(&name.parse().unwrap())?[0].kind);
//! assert_eq!(kind_of("pаypal.example"), Some(HitKind::LookAlike)); // With a Cyrillic а.
//! assert_eq!(kind_of("secure-papyal.example"), Some(HitKind::Typo));
//! assert_eq!(kind_of("bank-login.example"), Some(HitKind::Glob));
//! assert_eq!([kind_of("www.paypal.com"), kind_of("paypal.example.org")], [None, None]);
//! # Ok::<(), dpk_reader::Error>(())
//! ```
//!
//! Give it to [`FeedQuery::hunt`](crate::FeedQuery::hunt) or [`Query::hunt`](crate::Query::hunt).

mod brands;
mod keywords;
mod looks;
mod typos;
mod words;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use std::collections::HashSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use dpk::{Error, ErrorKind, Name, Quoted, Result, Sha256};
use unicode_normalization::UnicodeNormalization;

use self::brands::{Brand, Brands};
use self::keywords::{Keyword, Keywords};
use crate::answer::Hit;
use crate::corpus::screen::{Judge, Screen};

/// Keeps the names that meet any of its patterns and brands, or without those, all; but never one that
/// is excluded. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Hunt(Arc<Rules>);

/// Gathers the rules of a [`Hunt`].
#[derive(Debug, Default)]
#[must_use]
pub struct HuntBuilder {
    /// By their text in lower case, like the next.
    keywords: BTreeMap<String, Keyword>,
    brands: BTreeMap<String, Brand>,
    excluded: HashSet<String>,
}

struct Rules {
    keywords: Option<Keywords>,
    brands: Option<Brands>,
    excluded: HashSet<String>,
    fingerprint: Sha256,
}

impl Hunt {
    /// The most patterns, and the most brands.
    pub const MAX_RULES: usize = 100_000;

    /// A hunt with no rule yet.
    pub fn builder() -> HuntBuilder {
        HuntBuilder::default()
    }

    /// The rules that `name` meets, if it is kept.
    pub fn judge(&self, name: &Name) -> Option<Vec<Hit>> {
        let mut hits = Vec::new();
        self.0.keeps(name, &mut hits).then_some(hits)
    }

    pub(crate) fn screen(&self) -> Screen {
        Screen(Some(self.0.clone()))
    }
}

impl HuntBuilder {
    /// Adds a keyword that a name may hold anywhere. With a `*` for any characters or a `?` for one, it
    /// is a glob that the whole name must fit. Letter case does not count, and an international name is
    /// tried both as `xn--` and in Unicode.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if no name could match it, and
    /// [`Limit`](ErrorKind::Limit) past [`Hunt::MAX_RULES`].
    pub fn matching(mut self, pattern: &str) -> Result<Self> {
        let rule = pattern.trim().into();
        let text = typed(pattern, "*?", self.keywords.len())?;
        self.keywords.insert(text.clone(), Keyword::new(rule, &text)?);
        Ok(self)
    }

    /// Adds a brand, which a name may hold in a label, in look-alike characters, or with a typo. The
    /// shorter the brand, the more it must stand apart from the rest of the label.
    ///
    /// Given as a domain, such as `example.co.uk`, it does not report that domain's own names.
    ///
    /// # Errors
    ///
    /// As [`matching`](Self::matching).
    pub fn like(mut self, brand: &str) -> Result<Self> {
        let rule = brand.trim().into();
        let text = typed(brand, " &'", self.brands.len())?;
        self.brands.insert(text.clone(), Brand::new(rule, &text)?);
        Ok(self)
    }

    /// Leaves out `name` and all that is below it. It may be a suffix.
    pub fn exclude(mut self, name: Name) -> Self {
        self.excluded.insert(name.into());
        self
    }

    /// The hunt.
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) if the rules outgrow an automaton.
    pub fn build(self) -> Result<Hunt> {
        let Self { keywords, brands, excluded } = self;
        // A sum needs no order.
        let rules = (keywords.keys().map(|it| ('m', it)).chain(brands.keys().map(|it| ('l', it))))
            .chain(excluded.iter().map(|it| ('x', it)));
        let hashes = rules.map(|(kind, text)| Sha256::of(format!("{kind}{text}").as_bytes()));
        let sum = hashes
            .map(|it| u128::from_le_bytes(it.as_bytes().as_chunks().0[0]))
            .fold(0, u128::wrapping_add);
        Ok(Hunt(Arc::new(Rules {
            keywords: (!keywords.is_empty())
                .then(|| Keywords::new(keywords.into_values().collect()))
                .transpose()?,
            brands: (!brands.is_empty())
                .then(|| Brands::new(brands.into_values().collect()))
                .transpose()?,
            excluded,
            fingerprint: Sha256::of(&sum.to_le_bytes()),
        })))
    }
}

impl Judge for Rules {
    fn keeps(&self, name: &Name, hits: &mut Vec<Hit>) -> bool {
        let name = name.as_str();
        if self.keywords.is_some() || self.brands.is_some() {
            let unicode = looks::decoded(name);
            self.keywords.iter().for_each(|it| it.find(name, unicode.as_deref(), hits));
            self.brands.iter().for_each(|it| it.find(name, unicode.as_deref(), hits));
            if hits.is_empty() {
                return false;
            }
            hits.sort_unstable_by(|a, b| (&a.rule, a.kind).cmp(&(&b.rule, b.kind)));
            hits.dedup_by(|a, b| Arc::ptr_eq(&a.rule, &b.rule));
        }
        self.excluded.is_empty() || !parents(name).any(|parent| self.excluded.contains(parent))
    }

    fn fingerprint(&self) -> Sha256 {
        self.fingerprint
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules").field("fingerprint", &self.fingerprint).finish_non_exhaustive()
    }
}

/// `name`, and each name above it.
fn parents(name: &str) -> impl Iterator<Item = &str> {
    core::iter::successors(Some(name), |name| Some(name.split_once('.')?.1))
}

/// A rule as names are written, if it has only their characters and these `marks`.
fn typed(rule: &str, marks: &str, count: usize) -> Result<String> {
    let is_stray = |it: &char| {
        it.is_ascii() && !it.is_ascii_alphanumeric() && !"-_.".contains(*it) && !marks.contains(*it)
    };
    if count >= Hunt::MAX_RULES {
        return Err(Error::new(
            ErrorKind::Limit,
            "a hunt may have 100,000 patterns, and as many brands",
        ));
    } else if !(1..=253).contains(&rule.trim().chars().count()) {
        return Err(unusable(rule, "a rule has 1 to 253 characters"));
    } else if let Some(stray) =
        rule.trim().chars().find(|it| is_stray(it) || !it.is_ascii() && it.is_whitespace())
    {
        return Err(unusable(rule, format_args!("no name has {stray:?}")));
    }
    Ok(rule.trim().to_lowercase().nfc().collect())
}

fn unusable(rule: &str, cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause).context(Quoted(rule))
}

/// For each pattern of an automaton, the places in the given list that have it.
type Places = Vec<Vec<usize>>;

/// Rules often share a pattern, as globs do `.com`, and an automaton takes quadratic time over repeats.
fn automaton(given: &[impl AsRef<[u8]>]) -> Result<(AhoCorasick, Places)> {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for (place, pattern) in given.iter().enumerate() {
        places.entry(pattern.as_ref()).or_default().push(place);
    }
    let (patterns, places): (Vec<_>, Places) = places.into_iter().unzip();
    // A DFA is twice as fast, at 256 bytes for each byte of the patterns.
    let is_small = patterns.iter().map(|it| it.len()).sum::<usize>() <= 100_000;
    let built =
        AhoCorasick::builder().kind(is_small.then_some(AhoCorasickKind::DFA)).build(patterns);
    Ok((built.map_err(|error| Error::new(ErrorKind::Limit, error))?, places))
}
