//! Where the words of a label start and end.

use core::iter;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

/// What is put beside a brand to make a name look like its own. With no dictionary, these are the only
/// words that can be told apart in a label without hyphens.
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
    ORDINARY.split(' ').chain(lures()).any(|it| it == word)
}

pub(super) fn has_lure(label: &str) -> bool {
    LURE_FINDER.is_match(label)
}

/// The places of a label at which a word may start or end, as bits.
pub(super) struct Cuts {
    starts: u64,
    ends: u64,
    /// Those that a hyphen or the label's edge makes.
    clean: u64,
    lure_ends: u64,
}

/// Some words of a label.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub(super) text: &'a str,
    /// Whether it has a hyphen or the label's edge on both sides.
    pub(super) stands_alone: bool,
    /// Whether a lure ends where it starts.
    pub(super) follows_lure: bool,
}

impl Cuts {
    /// `label` is ASCII, of at most 63 bytes.
    #[inline]
    pub(super) fn of(label: &str, may_have_lure: bool) -> Self {
        let mut marks = 0_u64;
        let mut digits = 0_u64;
        for (at, byte) in label.bytes().enumerate() {
            marks |= u64::from(matches!(byte, b'-' | b'_')) << at;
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
        let first = marks << 1 | 1;
        let last = marks | 1 << label.len();
        let numbers = digits ^ digits << 1;
        let my = u64::from(label.starts_with("my")) << 2;
        Self {
            starts: (first | numbers | lure_ends | my) & !last,
            ends: (last | numbers | lure_starts) & !first,
            clean: first | last,
            lure_ends: lure_ends & !last,
        }
    }

    #[inline]
    pub(super) fn for_each_piece(&self, label: &str, mut visit: impl FnMut(Piece<'_>)) {
        let has = |places: u64, at: usize| places >> at & 1 == 1;
        for start in places(self.starts) {
            for end in places(self.ends >> start >> 1).map(|it| start + it + 1) {
                let stands_alone = has(self.clean, start) && has(self.clean, end);
                visit(Piece {
                    text: &label[start..end],
                    stands_alone,
                    follows_lure: has(self.lure_ends, start),
                });
            }
        }
    }
}

fn places(bits: u64) -> impl Iterator<Item = usize> {
    let rest = iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
    rest.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
}
