//! The `dpk` command: arguments in, a library call, rows out.

mod advice;
mod alarms;
mod args;
mod commands;
mod files;
mod held;
mod input;
mod list_output;
mod live;
mod output;
mod search;
mod stderr;
mod store;
mod text;
mod views;
mod waiting;
mod warnings;

use std::process::ExitCode;

use clap::Parser;
use dpk::ErrorKind;

use crate::commands::Command;

/// Build and query corpora of DNS names, kept as sorted packs.
#[derive(Debug, Parser)]
#[command(name = "dpk", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print only errors on stderr, and warnings that an answer may be wrong or data is lost
    #[arg(short, long, global = true, display_order = 100)]
    quiet: bool,
}

const AFTER_HELP: &str = "\
Examples:
  dpk subdomains example.com
  dpk ingest --store corpus names.txt.gz
  dpk subdomains --store corpus example.com
  dpk names --store corpus --match jenkins
  dpk compact --store corpus
  dpk new --store corpus --since 7d --suffix xyz
  dpk new --store corpus --like example.com --format rpz
  dpk ip --store corpus 192.0.2.0/24

Exit status: 0 success, 1 failure, 2 bad usage, 3 a name looked up is not in the corpus.";

/// How a command ended. Of two that apply, the greater is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success,
    NotFound,
    Usage,
    Failure,
}

fn main() -> ExitCode {
    let exit = run().unwrap_or_else(|error| {
        stderr::error(&error);
        match error.kind() {
            ErrorKind::InvalidArgument | ErrorKind::UnknownSuffix => Exit::Usage,
            _ => Exit::Failure,
        }
    });
    ExitCode::from(match exit {
        Exit::Success => 0,
        Exit::Failure => 1,
        Exit::Usage => 2,
        Exit::NotFound => 3,
    })
}

fn run() -> dpk::Result<Exit> {
    // `DPK_NOW` is checked first, or a flag whose parser asks for the time would get the blame.
    args::fixed_now()?;
    let Cli { command, quiet } = Cli::parse();
    stderr::set_quiet(quiet);
    command.run()
}
