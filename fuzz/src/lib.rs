//! Fuzz targets, which check what must hold for any input to each parser. `README.md` says how to run them.
//!
//! Each target is a module with two functions, `check` and `seeds`, which [`Target`] describes.

mod blocks;
mod cursors;
mod directory;
mod fixtures;
mod index;
mod kafka;
mod ledger;
mod lists;
mod manifests;
mod names;
mod publishers;
mod registry;
mod requests;
mod root;
mod suffixes;
mod tags;

/// A fuzz target for one parser, or for a few of a kind.
#[derive(Debug)]
pub struct Target {
    /// The name of the target, which is that of its module.
    pub name: &'static str,
    /// Runs the parser on an input, and returns whether the parser accepted it. It panics if something
    /// that must hold does not.
    pub check: fn(&[u8]) -> bool,
    /// Returns the inputs that the fuzzer starts from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

macro_rules! targets {
    ($($name:ident),*) => {
        /// The list of all targets.
        pub const TARGETS: &[Target] =
            &[$(Target { name: stringify!($name), check: $name::check, seeds: $name::seeds }),*];
    };
}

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
            let name = target.name;
            let seeds = (target.seeds)();
            let accepted_seeds = seeds.iter().filter(|seed| (target.check)(seed)).count();
            assert!(accepted_seeds > 0, "{name} refuses all its seeds");

            let halves = seeds.iter().map(|seed| &seed[..seed.len() / 2]);
            let accepted_halves = halves.filter(|half| (target.check)(half)).count();
            assert!(accepted_halves < seeds.len(), "{name} accepts the half of every seed");
        }
    }
}
