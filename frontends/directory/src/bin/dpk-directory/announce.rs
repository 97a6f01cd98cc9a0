//! `dpk-directory announce`.

use std::io;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use dpk_directory::{
    Announcer, Client, Endpoint, Error, ErrorKind, Event, Issuer, Result, SecretKey, Service,
    SystemClock,
};

use crate::args::{DirectoryArgs, parse_duration};
use crate::files::read_words;
use crate::output::note;

/// How many times `--once` tries, a second apart.
const ATTEMPTS: u32 = 5;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("location").required(true).multiple(true))]
pub(crate) struct Args {
    /// The secret key, from keygen
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    #[command(flatten)]
    directory: DirectoryArgs,
    /// An address to announce; may be repeated
    #[arg(long, alias = "addr", value_name = "IP:PORT", value_delimiter = ',', group = "location")]
    address: Vec<SocketAddr>,
    /// A file of them, which is read again every second
    #[arg(long, value_name = "FILE", group = "location")]
    address_file: Option<PathBuf>,
    /// Announce this port, at whatever address this machine reaches the directory from
    #[arg(long, group = "location")]
    port: Option<u16>,
    /// A relay's locator; may be repeated
    #[arg(long, value_name = "URL", group = "location")]
    relay: Vec<String>,
    /// Take the key's record out instead
    #[arg(long, group = "location", conflicts_with_all = ["address", "address_file", "port", "relay"])]
    delete: bool,
    /// What it offers; may be repeated
    #[arg(long, default_value = "sync", value_delimiter = ',')]
    service: Vec<Service>,
    /// How long a record lives, from 3s to 1h. It is renewed after a third of that
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_ttl)]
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
    let mut failures = Failures::default();
    let on_event = |event: Event<'_>| {
        let is_finished = match event {
            Event::Published(revision) => {
                note(format_args!("announced revision {revision}"));
                failures = Failures::default();
                true
            }
            Event::Retrying(error) => {
                failures.add(error);
                failures.count == ATTEMPTS
            }
            _ => false,
        };
        if args.once && is_finished { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let announcer = Announcer::new(issuer, client.clone()).life(args.ttl);
    let mut route = Route { client, directory_addresses: None };
    announcer.run(|| current_endpoint(args, &mut route), on_event)?;
    match failures.last {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

/// The failures since the last success.
#[derive(Default)]
struct Failures {
    last: Option<Error>,
    count: u32,
}

impl Failures {
    /// Counts a failure, and warns of it unless it repeats the one before.
    fn add(&mut self, error: &Error) {
        if self.last.as_ref() != Some(error) {
            note(format_args!("warning: {error}; trying again"));
        }
        self.last = Some(error.clone());
        self.count += 1;
    }
}

fn current_endpoint(args: &Args, route: &mut Route) -> Result<Endpoint> {
    let mut addresses = args.address.clone();
    if let Some(path) = &args.address_file {
        let listed = read_words::<SocketAddr>(path)?;
        // An empty file may be in the middle of being written, so it is an error to retry.
        if listed.is_empty() {
            return Err(ErrorKind::Malformed.because("it has no address").context(path.display()));
        }
        addresses.extend(listed);
    }
    if let Some(port) = args.port {
        let ip = route.local_ip().map_err(|error| {
            ErrorKind::Network.because(error).context("the way to the directory")
        })?;
        addresses.push(SocketAddr::new(ip, port));
    }
    addresses.sort_unstable();
    addresses.dedup();

    let mut endpoint = Endpoint::new();
    for address in addresses {
        endpoint = endpoint.address(address);
    }
    for relay in &args.relay {
        endpoint = endpoint.relay(relay);
    }
    for &service in &args.service {
        endpoint = endpoint.service(service);
    }
    Ok(endpoint)
}

/// The network route from this machine to the directory.
struct Route {
    client: Client,
    /// The directory's name is looked up again only when none of these can be reached.
    directory_addresses: Option<Vec<SocketAddr>>,
}

impl Route {
    /// Returns the address from which this machine reaches the directory.
    fn local_ip(&mut self) -> io::Result<IpAddr> {
        let targets = match self.directory_addresses.take() {
            Some(targets) => targets,
            None => self.client.url().socket_addrs(|| None)?,
        };
        let Some(ip) = targets.iter().find_map(|target| local_ip_toward(target).ok()) else {
            return Err(io::ErrorKind::NetworkUnreachable.into());
        };
        self.directory_addresses = Some(targets);
        Ok(ip)
    }
}

fn local_ip_toward(target: &SocketAddr) -> io::Result<IpAddr> {
    let socket = UdpSocket::bind(if target.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" })?;
    // Connecting a UDP socket picks a route and sends nothing.
    socket.connect(target)?;
    Ok(socket.local_addr()?.ip())
}

fn parse_ttl(text: &str) -> Result<Duration, &'static str> {
    let ttl = parse_duration(text)?;
    let allowed = Duration::from_secs(3)..=Duration::from_secs(3600);
    if allowed.contains(&ttl) { Ok(ttl) } else { Err("it must be from 3s to 1h") }
}
