//! A k-way merge of sorted inputs.

use alloc::vec;
use alloc::vec::Vec;

use super::{KeyCode, common_prefix, common_prefix_from};

/// A position in a sequence of ascending keys, which a [`Tournament`] merges with others.
pub trait SortedInput {
    /// Returns the current key, or `None` after the last. No key may be empty.
    fn key(&self) -> Option<&[u8]>;

    /// Returns exactly how many bytes the current key shares with the one before, if that is known
    /// without comparing them.
    fn shared(&self) -> Option<usize> {
        None
    }
}

/// Finds the least key of many sorted inputs, again and again, as a k-way merge does.
///
/// It is a tree of losers in which each key is summarised by where and how it differs from the key
/// that beat it. Front-coded inputs know that already, so most comparisons are of two integers,
/// however long a prefix the keys share. The caller moves the inputs, and so may await them.
///
/// ```
/// use dpk::pack::{SortedInput, Tournament};
///
/// struct Words(&'static [&'static str]);
/// impl SortedInput for Words {
///     fn key(&self) -> Option<&[u8]> {
///         self.0.first().map(|word| word.as_bytes())
///     }
/// }
///
/// let mut tournament = Tournament::new(vec![Words(&["ant", "cat"]), Words(&["bee"])]);
/// let mut merged = Vec::new();
/// while let Some(winner) = tournament.winner() {
///     let word = winner.0.split_off_first().unwrap();
///     merged.push(*word);
///     tournament.replay(word.as_bytes());
/// }
/// assert_eq!(merged, ["ant", "bee", "cat"]);
/// ```
#[derive(Clone, Debug)]
pub struct Tournament<I> {
    inputs: Vec<I>,
    /// Node 0 is the winner. The others form a binary tree whose leaves are the inputs, and each
    /// holds the loser of the comparison there.
    nodes: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    code: KeyCode,
    input: usize,
}

impl<I: SortedInput> Tournament<I> {
    /// Starts a tournament of `inputs`, each of which is on its first key.
    pub fn new(inputs: Vec<I>) -> Self {
        let count = inputs.len();
        let empty = Entry { code: KeyCode::EXHAUSTED, input: 0 };
        let mut winners = vec![empty; count];
        winners.extend(inputs.iter().enumerate().map(|(input, keys)| Entry {
            code: keys.key().map_or(KeyCode::EXHAUSTED, |key| KeyCode::new(key, 0)),
            input,
        }));
        let mut tournament = Self { inputs, nodes: vec![empty; count.max(1)] };
        for node in (1..count).rev() {
            (winners[node], tournament.nodes[node]) =
                tournament.compare(winners[2 * node], winners[2 * node + 1]);
        }
        tournament.nodes[0] = winners.get(1).copied().unwrap_or(empty);
        tournament
    }

    /// Returns the input with the least key, or `None` when all are exhausted.
    #[inline]
    pub fn winner(&mut self) -> Option<&mut I> {
        let Entry { code, input } = self.nodes[0];
        self.inputs.get_mut(input).filter(|_| code != KeyCode::EXHAUSTED)
    }

    /// Finds the next winner, after the caller has moved the last one on from `key`. Returns
    /// whether the next winner has that key too.
    #[inline]
    pub fn replay(&mut self, key: &[u8]) -> bool {
        let input = self.nodes[0].input;
        let Some(moved) = self.inputs.get(input) else { return false };
        let code = moved.key().map_or(KeyCode::EXHAUSTED, |next| {
            KeyCode::new(next, moved.shared().unwrap_or_else(|| common_prefix(key, next)))
        });
        let mut winner = Entry { code, input };
        let mut node = (self.inputs.len() + input) / 2;
        while node > 0 {
            (winner, self.nodes[node]) = self.compare(winner, self.nodes[node]);
            node /= 2;
        }
        self.nodes[0] = winner;
        winner.code == KeyCode::EQUAL
    }

    /// Returns all the inputs. A caller that changes the key of one must start a new tournament
    /// with them.
    pub fn inputs_mut(&mut self) -> &mut [I] {
        &mut self.inputs
    }

    /// Returns the inputs, each as far as it has been moved.
    pub fn into_inputs(self) -> Vec<I> {
        self.inputs
    }

    /// Returns the winner's key, or `None` when all inputs are exhausted.
    pub fn least_key(&self) -> Option<&[u8]> {
        self.inputs.get(self.nodes[0].input)?.key()
    }

    /// Compares two entries that are coded against the same base, and returns the winner and the
    /// loser. The loser comes back coded against the winner.
    #[inline(always)]
    fn compare(&self, a: Entry, b: Entry) -> (Entry, Entry) {
        if a.code != b.code || a.code == KeyCode::EQUAL || a.code == KeyCode::EXHAUSTED {
            return core::hint::select_unpredictable(a.code <= b.code, (a, b), (b, a));
        }
        let [a_key, b_key] = [a, b].map(|entry| self.inputs[entry.input].key().unwrap_or_default());
        let shared = common_prefix_from(a_key, b_key, a.code.shared());
        if a_key.get(shared) <= b_key.get(shared) {
            (a, Entry { code: KeyCode::new(b_key, shared), ..b })
        } else {
            (b, Entry { code: KeyCode::new(a_key, shared), ..a })
        }
    }
}
