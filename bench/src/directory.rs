//! The directory's capacity run, which prints its own table.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::Args;

pub fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut capacity = Command::new(args.dpk.with_file_name("dpk-directory"));
    println!();
    let status =
        capacity.arg("capacity").arg("--state").arg(folder.path().join("state")).status()?;
    ensure!(status.success(), "{capacity:?} failed");
    Ok(())
}
