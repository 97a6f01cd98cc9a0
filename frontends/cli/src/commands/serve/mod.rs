//! `dpk serve`.

mod connection;
mod scans;

use std::net::SocketAddr;
use std::time::Duration;

use dpk::{Error, Result};
use dpk_api::Api;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tracing::{Level, info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::connection::Service;
use self::scans::Scans;
use crate::args::{self, duration, fixed_now, usage};
use crate::store::{Cached, CachedArgs};
use crate::{Exit, stderr};

#[derive(Debug, clap::Args)]
#[command(mut_arg("root", |arg| arg.hide(true)))]
#[command(mut_arg("timeout", |arg| arg.default_value("10s")))]
#[command(mut_arg("retry_for", |arg| arg.default_value("10s")))]
pub(crate) struct Args {
    /// The address and port; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: String,
    /// How often to look for a new root [default: 1s for a folder, 30s for a registry]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    interval: Option<Duration>,
    /// The memory for decoded blocks
    #[arg(long, value_name = "SIZE", default_value = "64MiB", value_parser = args::size)]
    cache_memory: u64,
    /// How often one answer may call the store
    #[arg(long, value_name = "N", default_value_t = 5000)]
    request_budget: usize,
    /// Where clients are told to read the corpus themselves [default: the public one]
    #[arg(long, value_name = "HOST/NAMESPACE")]
    reference: Option<String>,
    /// How long answers that are under way may take once it is told to stop
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    grace: Duration,
    #[command(flatten)]
    store: CachedArgs,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let store = args.store.open_latest()?;
    let usual = Duration::from_secs(if args.store.is_registry() { 30 } else { 1 });
    let interval = args.interval.unwrap_or(usual);
    if interval.is_zero() {
        return Err(usage("--interval must be more than 0"));
    }
    // A task looks for roots, so no request ever has to.
    let mut api = Api::builder()
        .interval(Duration::MAX)
        .request_budget(args.request_budget)
        .cache_bytes(args.cache_memory.try_into().unwrap_or(usize::MAX));
    if let Some(reference) = &args.reference {
        api = api.reference(reference);
    }
    if let Some(now) = fixed_now()? {
        api = api.clock(move || now);
    }
    let api = api.build();

    start_log()?;
    let runtime = tokio::runtime::Runtime::new()?;
    let (scans, scan_runtime) = Scans::start()?;
    let served = runtime.block_on(async {
        let stop = stop_signal()?;
        let listener = TcpListener::bind(&args.listen).await;
        let listener = listener.map_err(|error| {
            Error::from(error).context(format_args!("--listen {}", args.listen))
        })?;
        tokio::spawn(follow(api.clone(), store.clone(), interval));
        serve(listener, Service { api, store, scans }, stop, args.grace).await
    });
    runtime.shutdown_background();
    scan_runtime.shutdown_background();
    served.map(|()| Exit::Success)
}

fn start_log() -> Result<()> {
    let usual = if stderr::is_quiet() { Level::WARN } else { Level::INFO };
    let level = match std::env::var("DPK_LOG") {
        Ok(level) => level.parse().map_err(|error| usage(format_args!("DPK_LOG: {error}")))?,
        Err(_) => usual,
    };
    // Only this program's own events are logged, because another crate's might show a signed URL.
    let filter = Targets::new().with_target("dpk", level);
    let log = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(log).with(filter).init();
    Ok(())
}

/// Looks for a new root at each interval, and logs what has changed.
async fn follow(api: Api, store: Cached, interval: Duration) {
    let mut last = None;
    loop {
        let found = api.refresh(store.clone()).await;
        if last.as_ref() != Some(&found) {
            match &found {
                Ok(root) => info!(%root, "serving"),
                Err(error) => warn!(%error, "the latest root cannot be read"),
            }
        }
        last = Some(found);
        tokio::time::sleep(interval).await;
    }
}

async fn serve(
    listener: TcpListener,
    service: Service,
    stop: impl Future<Output = ()>,
    grace: Duration,
) -> Result<()> {
    let address: SocketAddr = listener.local_addr()?;
    info!("listening on http://{address}");
    let connections = GracefulShutdown::new();
    let mut stop = std::pin::pin!(stop);
    loop {
        tokio::select! {
            () = &mut stop => break,
            accepted = listener.accept() => match accepted {
                Ok((socket, _)) => connection::spawn(socket, service.clone(), &connections),
                Err(error) => {
                    // Most likely there are too many, and some must end first.
                    warn!(%error, "a connection cannot be accepted");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
    drop(listener);
    info!("stopping");
    if tokio::time::timeout(grace, connections.shutdown()).await.is_err() {
        warn!("some answers were cut off");
    }
    Ok(())
}

/// A future that ends when the process is told to stop. It listens from this call on, so a signal
/// that comes before it is awaited is not lost.
#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(windows)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
