//! The `dpk-directory` command.

mod announce;
mod serve;

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use dpk_directory::{Client, ErrorKind, PublicKey, Record, Result, SecretKey, capacity};
use serde_json::json;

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
        /// Only print the public half of the key that is there
        #[arg(long)]
        public: bool,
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
        /// Print the whole record
        #[arg(long)]
        json: bool,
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

#[derive(clap::Args)]
struct DirectoryArgs {
    /// The directory, as http://HOST:PORT or https://HOST
    #[arg(long, value_name = "URL")]
    directory: String,
    /// Trust the certificates in this file instead of the system's
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
}

impl DirectoryArgs {
    fn client(&self) -> Result<Client> {
        let trust = |client: Client, path: &PathBuf| {
            client.trust(&read(path)?).map_err(|error| error.context(path.display()))
        };
        self.ca.iter().try_fold(Client::new(&self.directory)?, trust)
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    let is_lookup = matches!(command, Command::Resolve { .. });
    let Err(error) = run(command) else { return ExitCode::SUCCESS };
    note(format_args!("error: {error}"));
    ExitCode::from(match error.kind() {
        ErrorKind::Malformed => 2,
        ErrorKind::NotFound | ErrorKind::Expired if is_lookup => 3,
        _ => 1,
    })
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Keygen { file, public: true } => print(SecretKey::read(&file)?.public()),
        Command::Keygen { file, .. } => SecretKey::generate()
            .and_then(|key| key.write_new(&file).and_then(|()| print(key.public()))),
        Command::Serve(args) => serve::run(&args),
        Command::Announce(args) => announce::run(&args),
        Command::Resolve { key, directory, json } => {
            let Record { stamp, endpoint, .. } = directory.client()?.resolve(&key)?;
            if !json {
                return endpoint.addresses().iter().try_for_each(print);
            }
            print(json!({
                "key": key.to_string(), "revision": stamp.revision, "issued_at": stamp.issued_at, "expires_at": stamp.expires_at,
                "addrs": endpoint.addresses(), "relay_urls": endpoint.relays(), "services": endpoint.services(),
            }))
        }
        Command::Capacity { state, rounds, json, md } => {
            let report = capacity::run(&state, rounds)?;
            print(&report)?;
            let files = json
                .map(|path| (path, format!("{:#}\n", json!(report))))
                .into_iter()
                .chain(md.map(|path| (path, report.to_string())));
            files
                .into_iter()
                .try_for_each(|(path, text)| std::fs::write(&path, text).map_err(at(&path)))
        }
    }
}

/// A file of keys, addresses or certificates.
fn read(path: &Path) -> Result<Vec<u8>> {
    const MAX_BYTES: usize = 1 << 20;
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(at(path))?;
    if bytes.len() > MAX_BYTES {
        Err(at(path)(io::ErrorKind::FileTooLarge.into()))
    } else {
        Ok(bytes)
    }
}

/// The words of a file, between spaces, commas or lines, and before any `#`.
fn read_words<T: std::str::FromStr<Err: Display>>(path: &Path) -> Result<Vec<T>> {
    let (bytes, mut all) = (read(path)?, Vec::new());
    for (line, number) in
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().zip(1..)
    {
        let words = line
            .split('#')
            .next()
            .unwrap_or_default()
            .split([' ', '\t', ',', ';'])
            .filter(|word| !word.is_empty());
        for word in words {
            all.push(word.parse().map_err(|error| {
                ErrorKind::Malformed
                    .because(format_args!("{}: line {number}: {error}", path.display()))
            })?);
        }
    }
    Ok(all)
}

fn at(path: &Path) -> impl Fn(io::Error) -> dpk_directory::Error {
    move |error| ErrorKind::Storage.because(error).context(path.display())
}

fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(at("stdout".as_ref())(error))
        }
        _ => Ok(()),
    }
}

/// A closed stderr must not stop a service.
fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}
