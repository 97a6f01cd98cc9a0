//! The jobs that write a corpus, run on synthetic names.

mod compaction;
mod extend;
mod failures;
mod live;
mod mirror;
#[cfg(feature = "reqwest")]
mod network;
mod pairs;
mod races;
mod repeats;
mod rollback;
mod sorter;
mod sources;
mod suffix_lists;
mod tags;
