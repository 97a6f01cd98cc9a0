//! Writing to a corpus.

pub(crate) mod compact;
pub(crate) mod ingest;
mod input;
mod job;

use dpk::Result;
use dpk_bindings::Arguments;
use dpk_writer::{Workspace, WriteOptions};

use crate::arguments::{Clock, path, threads};
use crate::error::invalid;

/// Reads the arguments that say how packs are written.
fn write_options(
    given: &mut Arguments,
    clock: Clock,
    default_memory: usize,
) -> Result<WriteOptions> {
    let memory = given.number("memory", Workspace::MIN_MEMORY..=usize::MAX)?;
    let mut workspace = Workspace::new().memory(memory.unwrap_or(default_memory));
    if let Some(threads) = threads(given)? {
        workspace = workspace.threads(threads);
    }
    if let Some(folder) = path(given, "temp_dir")? {
        if !folder.is_dir() {
            return Err(invalid(format_args!("temp_dir: {} is not a folder", folder.display())));
        }
        workspace = workspace.temp_dir(folder);
    }
    let compression = given.choice("compression")?.unwrap_or_default();
    let options = WriteOptions::new().compression(compression).workspace(workspace);
    Ok(match clock.fixed {
        Some(now) => options.now(now),
        None => options,
    })
}
