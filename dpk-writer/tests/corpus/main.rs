//! Whole corpora of synthetic names, written by ingests and read by queries.

mod batches;
mod damage;
mod failures;
mod fixture;
mod meta;
mod model;
mod paging;
mod queries;
mod repeats;
mod requests;
mod sorter;
mod sources;
mod stores;
mod suffix_lists;
mod tags;
