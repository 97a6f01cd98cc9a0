//! `dpk-directory serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use dpk_directory::{Budgets, ErrorKind, FileStore, PublicKey, Result, Server, SystemClock};

use crate::args::parse_duration;
use crate::files::{read, read_words};
use crate::output::note;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address and port; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS")]
    listen: String,
    /// The folder of its records, which holds nothing else
    #[arg(long, value_name = "FOLDER")]
    state: PathBuf,
    /// The public keys that may be published and looked up
    #[arg(long, value_name = "KEY", num_args = 1.., value_delimiter = ',')]
    allow: Vec<PublicKey>,
    /// A file with more of them
    #[arg(long, value_name = "FILE")]
    allow_file: Option<PathBuf>,
    /// Speak TLS with this chain of certificates
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Answer /metrics here, which should not be public
    #[arg(long, value_name = "IP:PORT")]
    metrics: Option<SocketAddr>,
    /// The least time between two writes of one key
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = parse_duration)]
    spacing: Duration,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut allowed = args.allow.clone();
    if let Some(path) = &args.allow_file {
        allowed.extend(read_words::<PublicKey>(path)?);
    }
    if allowed.is_empty() {
        note("warning: no key is allowed, so every record is refused; give --allow");
    }
    let mut budgets = Budgets::default();
    budgets.spacing = args.spacing;
    let mut server = Server::builder().allow(allowed).budgets(budgets);
    if let Some(address) = args.metrics {
        server = server.metrics(address);
    }
    if let (Some(chain), Some(key)) = (&args.tls_cert, &args.tls_key) {
        server = server.tls(&read(chain)?, &read(key)?)?;
    }
    let store = FileStore::open(&args.state, SystemClock::new()?)?;
    let (sender, failures) = mpsc::channel();
    let server = server.on_failure(move |error| {
        sender.send(error.clone()).ok();
    });
    let server = server.start(&args.listen, store)?;

    if let Some(address) = server.metrics_address() {
        note(format_args!("metrics on http://{address}/metrics"));
    }
    let scheme = if args.tls_cert.is_some() { "https" } else { "http" };
    note(format_args!("listening on {scheme}://{}", server.address()));
    for failure in failures {
        // A failed store works again only once it is reopened, so exit and let the supervisor
        // restart the service.
        if failure.kind() == ErrorKind::Storage {
            return Err(failure);
        }
        note(format_args!("warning: {failure}"));
    }
    Ok(())
}
