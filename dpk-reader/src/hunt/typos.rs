//! Which of many words are one edit from a given one.

use alloc::vec;
use alloc::vec::Vec;

/// With fewer letters, an edit could touch both ends of a word.
pub(super) const MIN_LEN: usize = 5;

/// An edit leaves either the first two letters or the last two as they were, so words are filed by those.
pub(super) struct Typos {
    by_start: Vec<Vec<Filed>>,
    by_end: Vec<Vec<Filed>>,
}

#[derive(Clone, Copy)]
struct Filed {
    number: usize,
    len: usize,
    letters: u32,
}

impl Typos {
    pub(super) fn new<'a>(words: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let (mut by_start, mut by_end) = (vec![Vec::new(); 1024], vec![Vec::new(); 1024]);
        for (number, word) in words.filter(|(_, word)| word.len() >= MIN_LEN) {
            let (filed, [start, end]) =
                (Filed { number, len: word.len(), letters: letters(word) }, files(word));
            by_start[start].push(filed);
            by_end[end].push(filed);
        }
        Self { by_start, by_end }
    }

    /// The numbers of the words that may be one edit from `text`, which has two letters or more.
    #[inline]
    pub(super) fn candidates(&self, text: &str) -> impl Iterator<Item = usize> {
        let ([start, end], len, letters) = (files(text), text.len(), letters(text));
        let is_near = move |it: &&Filed| {
            it.len.abs_diff(len) <= 1 && (it.letters ^ letters).count_ones() <= 2
        };
        self.by_start[start].iter().chain(&self.by_end[end]).filter(is_near).map(|it| it.number)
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

fn files(word: &str) -> [usize; 2] {
    let file = |at: usize| {
        usize::from(word.as_bytes()[at] % 32) * 32 + usize::from(word.as_bytes()[at + 1] % 32)
    };
    [file(0), file(word.len() - 2)]
}

fn letters(word: &str) -> u32 {
    word.bytes().fold(0, |set, byte| set | 1 << (byte % 32))
}
