//! The jobs that write a corpus, run on synthetic names.

mod compaction;
mod failures;
mod live;
mod mirror;
#[cfg(feature = "reqwest")]
mod network;
mod pairs;
mod repeats;
mod rollback;
mod sorter;
mod sources;
mod suffix_lists;
mod tags;
