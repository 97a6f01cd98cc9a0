//! The `dpk` command, run as a user runs it. Every fixture is synthetic, except in `real_data`.

mod dates;
mod fixture;
mod formats;
mod ingest;
#[cfg(unix)]
mod interruptions;
mod lists;
mod lookups;
mod loose_files;
mod real_data;
mod refusals;
mod shell;
mod status;
