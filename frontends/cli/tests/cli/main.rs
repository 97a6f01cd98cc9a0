//! The `dpk` command, run as a user runs it. Every fixture is synthetic, except in `real_data`.

mod compact;
mod dates;
mod dumps;
mod feed;
mod fetch;
mod fixture;
mod formats;
mod history;
mod hunting;
mod ingest;
#[cfg(unix)]
mod interruptions;
mod lists;
mod lookups;
mod loose_files;
mod mirror;
mod pairs;
mod pull;
mod real_data;
mod real_registry;
#[cfg(unix)]
mod recipes;
mod refusals;
mod registry;
mod serve;
mod shell;
mod status;
mod watch;
