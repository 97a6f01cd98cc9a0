//! The tournament orders keys as sorting does.

use dpk::pack::{SortedInput, Tournament};
use dpk_fixtures::Random;
use dpk_fixtures::pack::records::Keys;

struct Run {
    keys: Vec<Vec<u8>>,
    at: usize,
    tells_shared: bool,
}

impl SortedInput for Run {
    fn key(&self) -> Option<&[u8]> {
        self.keys.get(self.at).map(Vec::as_slice)
    }

    fn shared(&self) -> Option<usize> {
        let pairs = self.keys[self.at - 1].iter().zip(&self.keys[self.at]);
        self.tells_shared.then(|| pairs.take_while(|(a, b)| a == b).count())
    }
}

#[test]
fn winners_come_in_order_and_repeats_are_announced() {
    let mut random = Random(4);
    for (inputs, look) in (0..=33).flat_map(|inputs| Keys::ALL.map(|look| (inputs, look))) {
        let mut run = || {
            let mut keys: Vec<_> = (0..random.within(0..=20)).map(|_| random.key(look)).collect();
            keys.sort();
            Run { keys, at: 0, tells_shared: random.one_in(2) }
        };
        let runs: Vec<_> = (0..inputs).map(|_| run()).collect();
        let mut sorted: Vec<_> = runs.iter().flat_map(|run| run.keys.clone()).collect();
        sorted.sort();

        let mut tournament = Tournament::new(runs);
        for (at, key) in sorted.iter().enumerate() {
            assert_eq!(tournament.least_key(), Some(&key[..]), "{inputs} {look:?}");
            let winner = tournament.winner().unwrap();
            assert_eq!(winner.key(), Some(&key[..]));
            winner.at += 1;
            assert_eq!(tournament.replay(key), sorted.get(at + 1) == Some(key));
        }
        assert!(tournament.winner().is_none());
        assert!(tournament.least_key().is_none());
    }
}
