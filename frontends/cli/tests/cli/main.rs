//! The `dpk` command, run as a user runs it. Every fixture is synthetic, except in `real_data`.

mod compact;
mod dates;
mod feed;
mod fixture;
mod formats;
mod history;
mod ingest;
#[cfg(unix)]
mod interruptions;
mod lists;
mod lookups;
mod loose_files;
mod mirror;
mod real_data;
mod real_registry;
mod refusals;
mod registry;
mod shell;
mod status;
