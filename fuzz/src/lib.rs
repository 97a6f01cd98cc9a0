//! What must hold for any input to each parser. `README.md` says how to run it.

mod fixtures;
mod publishers;

/// One parser, or a few of a kind.
#[derive(Debug)]
pub struct Target {
    /// That of its module.
    pub name: &'static str,
    /// Panics if something does not hold. Says whether the parser took the input.
    pub check: fn(&[u8]) -> bool,
    /// Inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

macro_rules! targets {
    ($($name:ident),*) => {
        /// Every target.
        pub const TARGETS: &[Target] =
            &[$(Target { name: stringify!($name), check: $name::check, seeds: $name::seeds }),*];
    };
}

mod blocks;
mod cursors;
mod directory;
mod index;
mod kafka;
mod ledger;
mod lists;
mod manifests;
mod names;
mod registry;
mod requests;
mod root;
mod suffixes;
mod tags;

targets!(
    blocks, cursors, directory, index, kafka, ledger, lists, manifests, names, registry, requests,
    root, suffixes, tags
);

#[cfg(test)]
mod tests {
    use super::TARGETS;

    /// A target whose seeds are all refused would fuzz nothing but the first check of its parser.
    #[test]
    fn each_target_takes_some_of_its_seeds_and_refuses_some_of_their_halves() {
        for target in TARGETS {
            let seeds = (target.seeds)();
            let taken = seeds.iter().filter(|seed| (target.check)(seed)).count();
            let halves =
                seeds.iter().filter(|seed| (target.check)(&seed[..seed.len() / 2])).count();
            assert!(taken > 0 && halves < seeds.len(), "{}: {taken} and {halves}", target.name);
        }
    }
}
