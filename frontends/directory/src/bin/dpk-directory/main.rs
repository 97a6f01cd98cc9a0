//! The `dpk-directory` command.

mod announce;
mod args;
mod capacity;
mod files;
mod output;
mod serve;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use dpk_directory::{ErrorKind, PublicKey, Result, SecretKey};
use serde_json::json;

use crate::args::DirectoryArgs;
use crate::output::{note, print};

/// A directory of signed addresses, by which a publisher is found from its key alone.
#[derive(Parser)]
#[command(name = "dpk-directory", version, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 success, 1 failure, 2 bad usage, 3 the key has no fresh record."
)]
enum Command {
    /// Write a new secret key, and print its public half
    Keygen {
        /// The file, which must not be there yet
        file: PathBuf,
    },
    /// Print the public half of a secret key
    PublicKey {
        /// The secret key, from keygen
        file: PathBuf,
    },
    /// Run a directory
    Serve(serve::Args),
    /// Keep a key's address in a directory
    Announce(announce::Args),
    /// Print the addresses of a key, one a line
    Resolve {
        /// Its public half
        key: PublicKey,
        #[command(flatten)]
        directory: DirectoryArgs,
        /// How to print the answer
        #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Txt)]
        format: Format,
    },
    /// Fill a new store with 4,096 synthetic publishers, check it, and print what that took
    Capacity {
        /// A new folder, which is left behind
        #[arg(long, alias = "state-dir", value_name = "FOLDER")]
        state: PathBuf,
        /// An even number, from 2 to 64
        #[arg(long, default_value_t = 2)]
        rounds: u8,
        /// Also write the report here, as JSON
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
        /// Also write it here, as Markdown
        #[arg(long, value_name = "FILE")]
        md: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// One address a line
    Txt,
    /// The whole record
    Json,
}

fn main() -> ExitCode {
    let command = Command::parse();
    let is_lookup = matches!(command, Command::Resolve { .. });
    let Err(error) = run(command) else { return ExitCode::SUCCESS };
    note(format_args!("error: {error}"));
    let status = match error.kind() {
        ErrorKind::Malformed => 2,
        ErrorKind::NotFound | ErrorKind::Expired if is_lookup => 3,
        _ => 1,
    };
    ExitCode::from(status)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Keygen { file } => {
            let key = SecretKey::generate()?;
            key.write_new(&file)?;
            print(key.public())
        }
        Command::PublicKey { file } => print(SecretKey::read(&file)?.public()),
        Command::Serve(args) => serve::run(&args),
        Command::Announce(args) => announce::run(&args),
        Command::Resolve { key, directory, format } => resolve(&key, &directory, format),
        Command::Capacity { state, rounds, json, md } => {
            let report = capacity::run(&state, rounds)?;
            print(&report)?;
            if let Some(path) = json {
                files::write(&path, &format!("{:#}\n", json!(report)))?;
            }
            if let Some(path) = md {
                files::write(&path, &report.to_string())?;
            }
            Ok(())
        }
    }
}

fn resolve(key: &PublicKey, directory: &DirectoryArgs, format: Format) -> Result<()> {
    let record = directory.client()?.resolve(key)?;
    match format {
        Format::Txt => record.endpoint.addresses().iter().try_for_each(print),
        Format::Json => print(json!({
            "key": key.to_string(),
            "revision": record.stamp.revision,
            "issued_at": record.stamp.issued_at,
            "expires_at": record.stamp.expires_at,
            "addrs": record.endpoint.addresses(),
            "relay_urls": record.endpoint.relays(),
            "services": record.endpoint.services(),
        })),
    }
}
