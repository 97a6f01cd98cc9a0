//! The directory's HTTP server.

mod listener;
mod metrics;
mod permits;
mod reply;
mod routes;

use std::collections::BTreeSet;
use std::fmt;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use self::listener::{Listener, ListenerOptions};
use self::routes::Routes;
use crate::error::{ensure, malformed, network};
use crate::{Budgets, Error, MAX_IDENTITIES, PublicKey, RecordStore, Result};

const COLLECT_EVERY: Duration = Duration::from_secs(1);

/// A running directory.
///
/// Dropping it stops the server, though requests that are under way may still finish. See the
/// [crate](crate) for an example.
#[derive(Debug)]
pub struct Server {
    public: Listener,
    metrics: Option<Listener>,
    /// The thread that collects expired leases ends when this is dropped.
    _running: mpsc::Sender<()>,
}

/// Configures and starts a [`Server`].
#[must_use]
pub struct ServerBuilder {
    allowed: BTreeSet<PublicKey>,
    budgets: Budgets,
    workers: usize,
    listener: ListenerOptions,
    metrics: Option<SocketAddr>,
    on_failure: Box<dyn Fn(&Error) + Send + Sync>,
}

impl Server {
    /// Returns a builder, which allows no key until [`allow`](ServerBuilder::allow) is called.
    pub fn builder() -> ServerBuilder {
        let listener =
            ListenerOptions { connections: 1024, deadline: Duration::from_secs(10), tls: None };
        ServerBuilder {
            allowed: BTreeSet::new(),
            budgets: Budgets::default(),
            workers: 16,
            listener,
            metrics: None,
            on_failure: Box::new(|_| {}),
        }
    }

    /// Returns the address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.public.address
    }

    /// Returns the address that metrics are served on, if they were asked for.
    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.metrics.as_ref().map(|listener| listener.address)
    }
}

impl ServerBuilder {
    /// Enrols `keys`. The records of other keys can be neither written nor read, though their
    /// history stays in the store.
    pub fn allow(mut self, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        self.allowed.extend(keys);
        self
    }

    /// Sets the rate limits for writes.
    pub fn budgets(self, budgets: Budgets) -> Self {
        Self { budgets, ..self }
    }

    /// Sets how many requests may use the store at once. Further requests get status 429. The
    /// default is 16.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    /// Sets how many connections may be open at once. Further connections are closed. The default
    /// is 1,024.
    pub fn connections(mut self, connections: usize) -> Self {
        self.listener.connections = connections;
        self
    }

    /// Sets how long a connection may last in all. The default is 10 seconds.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.listener.deadline = deadline.min(Duration::from_secs(86_400));
        self
    }

    /// Serves HTTPS, with a certificate chain and its private key, both in PEM.
    ///
    /// # Errors
    ///
    /// Fails with [`Malformed`](crate::ErrorKind::Malformed) if they are unreadable or do not
    /// match.
    pub fn tls(mut self, chain: &[u8], key: &[u8]) -> Result<Self> {
        let chain = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<_, _>>()
            .map_err(|_| malformed("the certificates are not in PEM"))?;
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|_| malformed("the certificate's key is not in PEM"))?;
        let config = ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(malformed)?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .map_err(malformed)?;
        self.listener.tls = Some(Arc::new(config));
        Ok(self)
    }

    /// Serves `/metrics` at `address`, as JSON over plain HTTP, on a listener of its own.
    pub fn metrics(self, address: SocketAddr) -> Self {
        Self { metrics: Some(address), ..self }
    }

    /// Calls `callback` when the store fails or its clock falls behind. Clients are not told the
    /// cause.
    pub fn on_failure(self, callback: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { on_failure: Box::new(callback), ..self }
    }

    /// Starts the server on threads of its own.
    ///
    /// # Errors
    ///
    /// Fails with [`Malformed`](crate::ErrorKind::Malformed) if a weak key or more than 4,096 keys
    /// are allowed, and with [`Network`](crate::ErrorKind::Network) if it cannot listen.
    pub fn start(self, address: impl ToSocketAddrs, store: impl RecordStore) -> Result<Server> {
        let are_keys_valid =
            self.allowed.len() <= MAX_IDENTITIES && self.allowed.iter().all(PublicKey::is_strong);
        ensure(
            are_keys_valid,
            format_args!("a directory allows {MAX_IDENTITIES} keys at most, and no weak one"),
        )?;
        let routes = Arc::new(Routes::new(
            Box::new(store),
            self.allowed,
            self.budgets,
            self.workers,
            self.on_failure,
        ));

        let mut metrics = None;
        if let Some(address) = self.metrics {
            let options = ListenerOptions { connections: 16, tls: None, ..self.listener };
            let counters = routes.metrics.clone();
            metrics =
                Some(Listener::start(address, options, move |request| counters.answer(request))?);
        }
        let public_routes = routes.clone();
        let public =
            Listener::start(address, self.listener, move |request| public_routes.answer(request))?;

        let (running, stopped) = mpsc::channel();
        let collect = move || {
            while stopped.recv_timeout(COLLECT_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                routes.collect_expired();
            }
        };
        thread::Builder::new().spawn(collect).map_err(network)?;
        Ok(Server { public, metrics, _running: running })
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBuilder").field("allowed", &self.allowed).finish_non_exhaustive()
    }
}
