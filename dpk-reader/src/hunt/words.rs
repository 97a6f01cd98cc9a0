//! Where the words of a label start and end.

use core::iter;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

/// The lures: words that are put beside a brand to make a name look like the brand's own. With no
/// dictionary, these are the only words that can be told apart in a label without hyphens.
const LURES: &str = "access account accounts alert app apps auth bank banking billing card cards care \
    career cash check claim cloud confirm connect customer delivery express find gift help login logon \
    mail mobile notice official online parcel pay payment payments portal recover refund renew reward \
    safe secure security service services shop signin store support team track tracking update verif \
    wallet web";

/// Words so common in names that they are never taken for a typo, as `finance` would be for `binance`.
const ORDINARY: &str = "about action active advice agency amazing apply artist beauty better booking \
    bright business capital case casino center centre change chance charge choice classic clinic \
    coffee company connect cooking corner create credit custom dental design digital direct dreams \
    driver energy engine estate events expert express family fashion finance first fitness forest \
    friend future garden global golden group growth health hosting house hunter impact insight invest \
    letter little living looking maison market master media medical mobile modern motion motors \
    nation native nature network office online orange outlet partner people person planet player \
    please portal power premium private product project rental repair report review school search \
    secure select server service silver simple social source space sports spring square stars station \
    steam store stories steak stream street stride strike string strip strive studio summer supply support system \
    target ticket trade trader trading travel trust united vision water wealth winner winter world";

static LURE_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder
        .kind(Some(AhoCorasickKind::DFA))
        .match_kind(MatchKind::LeftmostLongest)
        .prefilter(false);
    builder.build(lures()).expect("a few short words fit any automaton")
});

pub(super) fn lures() -> impl Iterator<Item = &'static str> {
    LURES.split(' ')
}

pub(super) fn is_ordinary(word: &str) -> bool {
    ORDINARY.split(' ').chain(lures()).any(|known| known == word)
}

pub(super) fn has_lure(label: &str) -> bool {
    LURE_FINDER.is_match(label)
}

/// The offsets in a label at which a word may start or end. Bit `n` of each mask is offset `n`.
pub(super) struct Boundaries {
    starts: u64,
    ends: u64,
    /// The boundaries that a hyphen or the label's edge makes.
    hard: u64,
    lure_ends: u64,
}

/// A part of a label from one boundary to a later one, which is thus one word or several.
#[derive(Clone, Copy)]
pub(super) struct Fragment<'a> {
    pub(super) text: &'a str,
    /// Whether it has a hyphen or the label's edge on both sides.
    pub(super) stands_alone: bool,
    /// Whether a lure ends where it starts.
    pub(super) follows_lure: bool,
}

impl Boundaries {
    /// Finds the boundaries of `label`, which is ASCII and has at most 63 bytes.
    ///
    /// They lie at hyphens and underscores, between letters and digits, around lures, and after a
    /// leading `my`.
    #[inline]
    pub(super) fn of(label: &str, may_have_lure: bool) -> Self {
        let mut hyphens = 0_u64;
        let mut digits = 0_u64;
        for (at, byte) in label.bytes().enumerate() {
            hyphens |= u64::from(matches!(byte, b'-' | b'_')) << at;
            digits |= u64::from(byte.is_ascii_digit()) << at;
        }
        let mut lure_starts = 0;
        let mut lure_ends = 0;
        if may_have_lure {
            for lure in LURE_FINDER.find_iter(label) {
                lure_starts |= 1 << lure.start();
                lure_ends |= 1 << lure.end();
            }
        }
        // The edges of the label count as hyphens.
        let after_hyphen = hyphens << 1 | 1;
        let before_hyphen = hyphens | 1 << label.len();
        let digit_edges = digits ^ digits << 1;
        let after_my = u64::from(label.starts_with("my")) << 2;
        Self {
            starts: (after_hyphen | digit_edges | lure_ends | after_my) & !before_hyphen,
            ends: (before_hyphen | digit_edges | lure_starts) & !after_hyphen,
            hard: after_hyphen | before_hyphen,
            lure_ends: lure_ends & !before_hyphen,
        }
    }

    #[inline]
    pub(super) fn for_each_fragment(&self, label: &str, mut visit: impl FnMut(Fragment<'_>)) {
        let has = |mask: u64, at: usize| mask >> at & 1 == 1;
        for start in set_bits(self.starts) {
            for end in set_bits(self.ends >> start >> 1).map(|offset| start + offset + 1) {
                let stands_alone = has(self.hard, start) && has(self.hard, end);
                visit(Fragment {
                    text: &label[start..end],
                    stands_alone,
                    follows_lure: has(self.lure_ends, start),
                });
            }
        }
    }
}

/// Returns the positions of the bits that are set, lowest first.
fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let rest = iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
    rest.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
}
