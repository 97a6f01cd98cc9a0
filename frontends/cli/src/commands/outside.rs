//! `dpk export` and `dpk pull`.

use std::path::PathBuf;

use bytesize::ByteSize;
use dpk::source::SourceId;
use dpk::{Day, Error, ErrorKind, Result, Timestamp};
use dpk_directory::{Client, PublicKey, SecretKey};
use dpk_sources::outside::{Export, Pull};

use crate::args::{self, WorkArgs, usage};
use crate::live::{fetch_with, report_advance};
use crate::stderr::{self, count};
use crate::store::WriteArgs;
use crate::{Exit, input};

const MAX_CA_BYTES: usize = 1 << 20;

#[derive(Debug, clap::Args)]
pub(crate) struct ExportArgs {
    /// The folder, for any web server to serve
    folder: PathBuf,
    #[command(flatten)]
    store: WriteArgs,
    /// The secret key, from `dpk-directory keygen`
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Only this source; may be repeated [default: all]
    #[arg(long = "source", value_name = "ID", value_delimiter = ',')]
    sources: Vec<SourceId>,
    /// Only what reaches past this day, time or age
    #[arg(long, value_name = "TIME", value_parser = args::time)]
    since: Option<Timestamp>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct PullArgs {
    #[command(flatten)]
    store: WriteArgs,
    /// Its public key
    #[arg(long, value_name = "KEY")]
    publisher: String,
    /// The one source that it is trusted for
    #[arg(long, value_name = "ID")]
    source: SourceId,
    /// The directory that knows where it is
    #[arg(long, value_name = "URL", required_unless_present = "url")]
    directory: Option<String>,
    /// Or where its folder is served
    #[arg(long, conflicts_with_all = ["directory", "ca"])]
    url: Option<String>,
    /// Trust the certificates in this file for the directory, instead of the system's
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Also ask private, loopback and link-local addresses in its record
    #[arg(long)]
    allow_private: bool,
    /// Take the days from this one on again, as after a retraction or a rollback
    #[arg(long, value_name = "DAY", value_parser = args::day)]
    from: Option<Day>,
    /// The last of those days [default: the first]
    #[arg(long, value_name = "DAY", value_parser = args::day, requires = "from")]
    to: Option<Day>,
    /// The most to download in one run
    #[arg(long, value_name = "SIZE", default_value = "8GiB", value_parser = args::size)]
    max_size: u64,
    #[command(flatten)]
    work: WorkArgs,
}

pub(super) fn export(args: &ExportArgs) -> Result<Exit> {
    let key =
        SecretKey::read(&args.key).map_err(|error| Error::new(ErrorKind::InvalidInput, error))?;
    let mut export = Export::new().sources(args.sources.iter().cloned());
    if let Some(since) = args.since {
        export = export.since(since);
    }
    let exported = export.write(args.store.open()?, &key, &args.folder)?;

    let sequence = exported.sequence;
    let publisher = key.public();
    let segments = count(exported.segments as u64, "segment");
    let bytes = ByteSize(exported.bytes_written);
    stderr::note(format_args!(
        "Index {sequence} of {publisher} lists {segments}; {bytes} were new."
    ));
    Ok(Exit::Success)
}

pub(super) fn pull(args: &PullArgs) -> Result<Exit> {
    let adapter = args.adapter()?;
    let store = args.store.open()?;
    let mut fetch = fetch_with(&args.work)?;
    if let Some(from) = args.from {
        fetch = fetch.backfill(from, args.to.unwrap_or(from))?;
    }
    let in_store = |error: Error| error.context(&store);
    let proposal = fetch.propose(&adapter, &store).map_err(in_store)?;
    let advanced = fetch.advance(&store, &[proposal]).map_err(in_store)?;
    Ok(report_advance(&advanced))
}

impl PullArgs {
    fn adapter(&self) -> Result<Pull> {
        // The key is parsed here because clap would repeat the text, which may be a secret key given by mistake.
        let publisher: PublicKey =
            self.publisher.trim().parse().map_err(|error| usage(error).context("--publisher"))?;
        let source = self.source.clone();
        let pull = match &self.directory {
            Some(url) => Pull::by_directory(publisher, source, self.directory_client(url)?),
            None => Pull::by_url(publisher, source, self.url.as_deref().unwrap_or_default())?,
        };
        Ok(pull
            .allow_private(self.allow_private)
            .max_bytes(self.max_size)
            .timeout(self.store.timeout()))
    }

    fn directory_client(&self, url: &str) -> Result<Client> {
        let client = Client::new(url).map_err(usage)?;
        let Some(path) = &self.ca else { return Ok(client) };
        let certificates = input::read_file(path, MAX_CA_BYTES)?;
        client.trust(&certificates).map_err(usage).map_err(input::at(path))
    }
}
