use std::net::{SocketAddr, UdpSocket};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use dpk_directory::{
    Announcer, Client, Endpoint, ErrorKind, Event, Issuer, Result, SecretKey, Service, SystemClock,
};

use crate::args::{DirectoryArgs, duration};
use crate::files::read_words;
use crate::output::note;

/// How often `--once` tries, a second apart.
const ATTEMPTS: u32 = 5;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("place").required(true).multiple(true))]
pub(crate) struct Args {
    /// The secret key, from keygen
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    #[command(flatten)]
    directory: DirectoryArgs,
    /// An address to announce; may be repeated
    #[arg(long, alias = "addr", value_name = "IP:PORT", value_delimiter = ',', group = "place")]
    address: Vec<SocketAddr>,
    /// A file of them, which is read again every second
    #[arg(long, value_name = "FILE", group = "place")]
    address_file: Option<PathBuf>,
    /// Announce this port, at whatever address this machine reaches the directory from
    #[arg(long, group = "place")]
    port: Option<u16>,
    /// A relay's locator; may be repeated
    #[arg(long, value_name = "URL", group = "place")]
    relay: Vec<String>,
    /// Take the key's record out instead
    #[arg(long, group = "place", conflicts_with_all = ["address", "address_file", "port", "relay"])]
    delete: bool,
    /// What it offers; may be repeated
    #[arg(long, default_value = "sync", value_delimiter = ',')]
    service: Vec<Service>,
    /// How long a record lives, from 3s to 1h. It is renewed after a third of that
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = ttl)]
    ttl: Duration,
    /// The folder of its revisions, which must never be lost or copied [default: beside the key]
    #[arg(long, value_name = "FOLDER")]
    state: Option<PathBuf>,
    /// End once the directory has the record
    #[arg(long)]
    once: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let key = SecretKey::read(&args.key)?;
    let client = args.directory.client()?;
    let state = args.state.clone().unwrap_or_else(|| args.key.with_extension("publisher-state"));
    let mut issuer = Issuer::open(key, state, SystemClock::new()?)?;
    if args.delete {
        return client.publish(&issuer.delete()?);
    }
    // The last failure, and how many there have been in a row.
    let mut failure = None;
    let mut failures = 0;
    let tell = |event: Event<'_>| {
        match event {
            Event::Published(revision) => {
                note(format_args!("announced revision {revision}"));
                (failure, failures) = (None, 0);
            }
            Event::Retrying(error) => {
                if failure.replace(error.clone()).as_ref() != Some(error) {
                    note(format_args!("warning: {error}; trying again"));
                }
                failures += 1;
            }
            _ => return ControlFlow::Continue(()),
        }
        if args.once && matches!(failures, 0 | ATTEMPTS) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut directory = None;
    let announcer = Announcer::new(issuer, client.clone()).life(args.ttl);
    announcer.run(|| args.endpoint(&client, &mut directory), tell)?;
    failure.map_or(Ok(()), Err)
}

impl Args {
    fn endpoint(
        &self,
        client: &Client,
        directory: &mut Option<Vec<SocketAddr>>,
    ) -> Result<Endpoint> {
        let mut addresses = self.address.clone();
        if let Some(path) = &self.address_file {
            let listed = read_words::<SocketAddr>(path)?;
            // It may be in the middle of being written.
            listed.first().ok_or_else(|| {
                ErrorKind::Malformed.because("it has no address").context(path.display())
            })?;
            addresses.extend(listed);
        }
        if let Some(port) = self.port {
            let no_route =
                |error| ErrorKind::Network.because(error).context("the way to the directory");
            let targets = directory
                .take()
                .map_or_else(|| client.url().socket_addrs(|| None), Ok)
                .map_err(no_route)?;
            addresses.push((own_address(&targets).map_err(no_route)?.ip(), port).into());
            *directory = Some(targets);
        }
        addresses.sort_unstable();
        addresses.dedup();
        let endpoint = addresses.into_iter().fold(Endpoint::new(), Endpoint::address);
        Ok(self
            .service
            .iter()
            .copied()
            .fold(self.relay.iter().fold(endpoint, Endpoint::relay), Endpoint::service))
    }
}

fn ttl(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(3)..=Duration::from_secs(3600);
    Some(duration(text)?).filter(|it| allowed.contains(it)).ok_or("it must be from 3s to 1h")
}

/// Connecting a UDP socket picks a route, and sends nothing.
fn own_address(targets: &[SocketAddr]) -> std::io::Result<SocketAddr> {
    let toward = |target: &SocketAddr| {
        let socket = UdpSocket::bind(if target.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" })?;
        socket.connect(target).and_then(|()| socket.local_addr())
    };
    targets
        .iter()
        .find_map(|target| toward(target).ok())
        .ok_or(std::io::ErrorKind::NetworkUnreachable.into())
}
