//! Which of many words are one edit from a given one.

use alloc::vec;
use alloc::vec::Vec;

/// With fewer letters, an edit could touch both ends of a word.
pub(super) const MIN_LEN: usize = 5;
const FILES: usize = 2 * 32 * 32 * 32;

/// An edit leaves either the first two letters or the last two as they were, and changes the length by
/// one at most. So words are filed by those, under a hash that may bring strangers together.
pub(super) struct Typos(Vec<Vec<Filed>>);

#[derive(Clone, Copy)]
struct Filed {
    number: u32,
    letters: u32,
}

impl Typos {
    pub(super) fn new<'a>(words: impl Iterator<Item = (u32, &'a str)>) -> Self {
        let mut files = vec![Vec::new(); FILES];
        for (number, word) in words.filter(|(_, word)| word.len() >= MIN_LEN) {
            for file in (word.len() - 1..=word.len() + 1).flat_map(|len| files_of(word, len)) {
                files[file].push(Filed { number, letters: letters(word) });
            }
        }
        Self(files)
    }

    /// Calls `visit` with the number of each word that may be one edit from `text`, which has two letters
    /// or more.
    #[inline]
    pub(super) fn for_each_near(&self, text: &str, mut visit: impl FnMut(usize)) {
        let [starts, ends] = files_of(text, text.len()).map(|file| &self.0[file]);
        if !starts.is_empty() || !ends.is_empty() {
            let own = letters(text);
            let near = starts.iter().chain(ends).filter(|it| (it.letters ^ own).count_ones() <= 2);
            near.for_each(|it| visit(it.number as usize));
        }
    }
}

/// Whether one letter was added, dropped or replaced, or two were swapped.
pub(super) fn is_typo(text: &str, word: &str) -> bool {
    strsim::osa_distance(text, word) == 1
}

/// Whether `text` is `word` with a letter typed twice.
pub(super) fn is_stutter(text: &str, word: &str) -> bool {
    (0..word.len()).any(|at| text.strip_prefix(&word[..=at]) == Some(&word[at..]))
}

#[inline]
fn files_of(word: &str, len: usize) -> [usize; 2] {
    let letter = |at: usize| usize::from(word.as_bytes()[at] % 32);
    let file = |at: usize| len % 32 * 1024 + letter(at) * 32 + letter(at + 1);
    [file(0), FILES / 2 + file(word.len() - 2)]
}

fn letters(word: &str) -> u32 {
    word.bytes().fold(0, |set, byte| set | 1 << (byte % 32))
}
