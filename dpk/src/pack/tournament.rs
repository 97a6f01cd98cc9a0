use alloc::vec;
use alloc::vec::Vec;

use super::{Code, common_prefix, common_prefix_from};

/// A position in a run of ascending keys, for a [`Tournament`].
pub trait SortedInput {
    /// The current key, or `None` after the last. No key is empty.
    fn key(&self) -> Option<&[u8]>;

    /// Exactly how many bytes the current key shares with the one before, if that is at hand.
    fn shared(&self) -> Option<usize> {
        None
    }
}

/// Finds the least key of many sorted inputs, again and again: the heart of a k-way merge.
///
/// It is a tree of losers in which each key is summarised by where and how it departs from the key
/// that beat it. Front-coded inputs have that at hand, so most matches compare two integers however
/// long a prefix the keys share. The caller moves the inputs, and so may await them.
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
    /// The winner, then a heap of losers whose leaves are the inputs.
    nodes: Vec<Player>,
}

#[derive(Clone, Copy, Debug)]
struct Player {
    code: Code,
    input: usize,
}

impl<I: SortedInput> Tournament<I> {
    /// A tournament of `inputs`, each on its first key.
    pub fn new(inputs: Vec<I>) -> Self {
        let count = inputs.len();
        let nobody = Player { code: Code::OVER, input: 0 };
        let mut winners = vec![nobody; count];
        winners.extend(inputs.iter().enumerate().map(|(input, keys)| Player {
            code: keys.key().map_or(Code::OVER, |key| Code::new(key, 0)),
            input,
        }));
        let mut tournament = Self { inputs, nodes: vec![nobody; count.max(1)] };
        for node in (1..count).rev() {
            (winners[node], tournament.nodes[node]) =
                tournament.play(winners[2 * node], winners[2 * node + 1]);
        }
        tournament.nodes[0] = winners.get(1).copied().unwrap_or(nobody);
        tournament
    }

    /// The input with the least key, unless all are over.
    #[inline]
    pub fn winner(&mut self) -> Option<&mut I> {
        let Player { code, input } = self.nodes[0];
        self.inputs.get_mut(input).filter(|_| code != Code::OVER)
    }

    /// Finds the next winner, once the last has moved on from `key`. Says whether the next has
    /// that key too.
    #[inline]
    pub fn replay(&mut self, key: &[u8]) -> bool {
        let input = self.nodes[0].input;
        let Some(moved) = self.inputs.get(input) else { return false };
        let code = moved.key().map_or(Code::OVER, |next| {
            Code::new(next, moved.shared().unwrap_or_else(|| common_prefix(key, next)))
        });
        let mut winner = Player { code, input };
        let mut node = (self.inputs.len() + input) / 2;
        while node > 0 {
            (winner, self.nodes[node]) = self.play(winner, self.nodes[node]);
            node /= 2;
        }
        self.nodes[0] = winner;
        winner.code == Code::EQUAL
    }

    /// All the inputs. Whoever changes the key of one must start a new tournament with them.
    pub fn inputs_mut(&mut self) -> &mut [I] {
        &mut self.inputs
    }

    /// The inputs, wherever each has got to.
    pub fn into_inputs(self) -> Vec<I> {
        self.inputs
    }

    /// The least key, unless all inputs are over.
    pub fn least_key(&self) -> Option<&[u8]> {
        self.inputs.get(self.nodes[0].input)?.key()
    }

    /// The winner and the loser of two players coded against one base. The loser comes back coded
    /// against the winner.
    #[inline(always)]
    fn play(&self, a: Player, b: Player) -> (Player, Player) {
        if a.code != b.code || a.code == Code::EQUAL || a.code == Code::OVER {
            return core::hint::select_unpredictable(a.code <= b.code, (a, b), (b, a));
        }
        let [a_key, b_key] =
            [a, b].map(|player| self.inputs[player.input].key().unwrap_or_default());
        let shared = common_prefix_from(a_key, b_key, a.code.shared());
        if a_key.get(shared) <= b_key.get(shared) {
            (a, Player { code: Code::new(b_key, shared), ..b })
        } else {
            (b, Player { code: Code::new(a_key, shared), ..a })
        }
    }
}
