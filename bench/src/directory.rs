//! Starts the directory's capacity run, which prints its own table.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::args::Args;

pub fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(args.dpk.with_file_name("dpk-directory"));
    command.arg("capacity").arg("--state").arg(folder.path().join("state"));
    println!();
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(())
}
