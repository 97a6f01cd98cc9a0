//! Whole corpora of synthetic names, written by ingests and read by queries.

mod batches;
mod budgets;
mod compaction;
mod damage;
mod degraded;
mod failures;
mod fixture;
mod follower;
mod history;
mod live;
mod meta;
mod mirror;
mod model;
mod paging;
mod pairs;
mod queries;
mod repeats;
mod requests;
mod rollback;
mod sorter;
mod sources;
mod stores;
mod suffix_lists;
mod tags;
