//! The Public Suffix List, held in key order so that it splits keys without turning them round.

mod parse;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use hashbrown::HashMap;

use crate::{Bytes, Error, ErrorKind, Name, Result, Sha256};

/// A parsed [Public Suffix List](https://publicsuffix.org/).
///
/// Suffixes and registrable domains come from the list's ICANN section alone; sites also use its
/// private section.
///
/// ```
/// let list = dpk::SuffixList::parse(
///     "// ===BEGIN ICANN DOMAINS===\nio\n// ===END ICANN DOMAINS===\n\
///      // ===BEGIN PRIVATE DOMAINS===\ngithub.io\n// ===END PRIVATE DOMAINS===\n",
/// )?;
/// let name = "www.x.github.io".parse()?;
/// assert_eq!(list.suffix(&name), "io");
/// assert_eq!(list.domain(&name).unwrap(), "github.io");
/// assert_eq!(list.site(&name).unwrap(), "x.github.io");
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone)]
pub struct SuffixList {
    icann: Rules,
    all: Rules,
    longest: Longest,
    file: Bytes,
    sha256: Sha256,
}

/// The key of every rule, and of each of its parents.
#[derive(Clone, Default)]
struct Rules(HashMap<Vec<u8>, Node>);

#[derive(Clone, Copy, Default)]
struct Node {
    rule: bool,
    exception: bool,
    /// There is a rule `*.` this node.
    wildcard: bool,
    has_children: bool,
}

/// The length of the longest ICANN suffix with a dot, for each hash of a key's first three bytes.
/// Most names are longer, and so need no search to show that they are no suffix.
#[derive(Clone)]
struct Longest(Box<[u8; 1 << Longest::BITS]>);

impl Longest {
    const BITS: u32 = 12;

    fn of(rules: &Rules) -> Self {
        let mut longest = Self(Box::new([0; 1 << Self::BITS]));
        for (key, node) in &rules.0 {
            let len = if node.wildcard { u8::MAX } else { key.len() as u8 };
            let slots = match Self::slot(&[&key[..], b"."].concat()) {
                Some(slot) => &mut longest.0[slot..=slot],
                // A wildcard under one letter leaves the third byte open.
                None => &mut longest.0[..],
            };
            slots.iter_mut().for_each(|slot| *slot = len.max(*slot));
        }
        longest
    }

    #[inline]
    fn rules_out(&self, key: &[u8]) -> bool {
        Self::slot(key).is_some_and(|slot| key.len() > self.0[slot].into())
    }

    #[inline]
    fn slot(key: &[u8]) -> Option<usize> {
        let &[a, b, c] = key.first_chunk()?;
        Some(
            (u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b9) >> (32 - Self::BITS))
                as usize,
        )
    }
}

impl SuffixList {
    /// The largest list file that is read: some fifty times the real one.
    pub const MAX_BYTES: usize = 16 << 20;

    /// Reads the bytes of `public_suffix_list.dat`.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput), with the line, if a section marker is
    /// missing or misplaced, or if a rule is unreadable or outside the sections.
    pub fn parse(file: impl Into<Bytes>) -> Result<Self> {
        let file = file.into();
        let (icann, all) = parse::rules(&file)?;
        Ok(Self { longest: Longest::of(&icann), icann, all, sha256: Sha256::of(&file), file })
    }

    /// The file that the list was read from.
    pub fn file(&self) -> &Bytes {
        &self.file
    }

    /// The hash of that file, by which roots and packs pin the list.
    pub fn sha256(&self) -> Sha256 {
        self.sha256
    }

    /// The time on the file's `// VERSION:` line, if it has one.
    pub fn version(&self) -> Option<crate::Timestamp> {
        parse::version(&self.file)
    }

    /// The public suffix of `name`, which may be all of it.
    pub fn suffix(&self, name: &Name) -> Name {
        name.tail(self.icann.suffix_len(&name.key()))
    }

    /// Whether `name` is a public suffix by a rule of the list. Any other single label is one only by
    /// default.
    pub fn lists(&self, name: &Name) -> bool {
        let key = name.key();
        self.is_suffix(&key) && (key.contains(&b'.') || self.icann.0.contains_key(&key[..]))
    }

    /// The registrable domain of `name`: its suffix and one more label, if it has one.
    pub fn domain(&self, name: &Name) -> Option<Name> {
        self.icann.domain_len(&name.key()).map(|len| name.tail(len))
    }

    /// Like [`domain`](Self::domain), for a name that must have one.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if `name` is a public suffix.
    pub fn require_domain(&self, name: &Name) -> Result<Name> {
        self.domain(name).ok_or_else(|| {
            let message = format_args!("{name} is a public suffix, not a registrable domain");
            Error::new(ErrorKind::InvalidArgument, message)
        })
    }

    /// Like [`domain`](Self::domain), with private suffixes such as `github.io` counted too.
    pub fn site(&self, name: &Name) -> Option<Name> {
        self.all.domain_len(&name.key()).map(|len| name.tail(len))
    }

    #[inline]
    pub(crate) fn is_suffix(&self, key: &[u8]) -> bool {
        if self.longest.rules_out(key) {
            return label_end(key, 0) == key.len();
        }
        self.icann.suffix_len(key) == key.len()
    }
}

impl Rules {
    #[inline]
    fn suffix_len(&self, key: &[u8]) -> usize {
        let mut end = label_end(key, 0);
        // The implicit rule `*`.
        let mut suffix = end;
        let mut parent_end = 0;
        while let Some(node) = self.0.get(&key[..end]) {
            if node.exception {
                return parent_end;
            }
            if node.rule {
                suffix = end;
            }
            if end == key.len() || !(node.wildcard || node.has_children) {
                break;
            }
            (parent_end, end) = (end, label_end(key, end + 1));
            if node.wildcard {
                suffix = end;
            }
        }
        suffix
    }

    fn domain_len(&self, key: &[u8]) -> Option<usize> {
        let suffix = self.suffix_len(key);
        (suffix < key.len()).then(|| label_end(key, suffix + 1))
    }
}

#[inline]
fn label_end(key: &[u8], start: usize) -> usize {
    key[start..].iter().position(|&byte| byte == b'.').map_or(key.len(), |len| start + len)
}

impl fmt::Debug for SuffixList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SuffixList").field(&self.sha256).finish()
    }
}

/// Finds the registrable domains of many keys. Given sorted keys, it consults the list about once
/// a domain.
///
/// ```
/// # let list = dpk::SuffixList::parse("// ===BEGIN ICANN DOMAINS===\nco.uk\n\
/// # // ===END ICANN DOMAINS===\n// ===BEGIN PRIVATE DOMAINS===\n// ===END PRIVATE DOMAINS===")?;
/// let mut domains = dpk::DomainFinder::new(&list);
/// assert_eq!(domains.domain_of(b"uk.co.example.www"), Some(&b"uk.co.example"[..]));
/// assert_eq!(domains.domain_of(b"uk.co"), None);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DomainFinder<'a> {
    list: &'a SuffixList,
    /// The last domain found, unless rules lie below it, as they do below `kawasaki.jp`.
    settled: Vec<u8>,
}

impl<'a> DomainFinder<'a> {
    /// A finder that uses `list`.
    pub fn new(list: &'a SuffixList) -> Self {
        Self { list, settled: Vec::new() }
    }

    /// The start of `key` that is its registrable domain's key, unless `key` is a public suffix.
    #[inline]
    pub fn domain_of<'k>(&mut self, key: &'k [u8]) -> Option<&'k [u8]> {
        let len = self.settled.len();
        if len > 0 && key.get(len) == Some(&b'.') && key[..len] == self.settled {
            return Some(&key[..len]);
        }
        let domain = &key[..self.list.icann.domain_len(key)?];
        self.settled.clear();
        if !self.list.icann.0.contains_key(domain) {
            self.settled.extend_from_slice(domain);
        }
        Some(domain)
    }
}
