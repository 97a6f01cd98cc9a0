//! The directory's service.

mod listener;
mod metrics;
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

use self::listener::{Listener, Terms};
use self::routes::Routes;
use crate::error::{ensure, malformed, network};
use crate::{Budgets, Error, MAX_IDENTITIES, PublicKey, RecordStore, Result};

const COLLECT_EVERY: Duration = Duration::from_secs(1);

/// A running directory. Dropping it stops it, though what is under way may end first. See the
/// [crate](crate) for an example.
#[derive(Debug)]
pub struct Server {
    public: Listener,
    metrics: Option<Listener>,
    /// The collector ends when this goes.
    _running: mpsc::Sender<()>,
}

/// The choices for a [`Server`].
#[must_use]
pub struct ServerBuilder {
    allowed: BTreeSet<PublicKey>,
    budgets: Budgets,
    workers: usize,
    terms: Terms,
    metrics: Option<SocketAddr>,
    on_failure: Box<dyn Fn(&Error) + Send + Sync>,
}

impl Server {
    /// One that allows no key.
    pub fn builder() -> ServerBuilder {
        let terms = Terms { connections: 1024, deadline: Duration::from_secs(10), tls: None };
        ServerBuilder {
            allowed: BTreeSet::new(),
            budgets: Budgets::default(),
            workers: 16,
            terms,
            metrics: None,
            on_failure: Box::new(|_| {}),
        }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.public.address
    }

    /// Where its metrics are, if anywhere.
    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.metrics.as_ref().map(|it| it.address)
    }
}

impl ServerBuilder {
    /// Enrols keys. No other can be written or read, though its history stays in the store.
    pub fn allow(mut self, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        self.allowed.extend(keys);
        self
    }

    /// How many writes it takes.
    pub fn budgets(self, budgets: Budgets) -> Self {
        Self { budgets, ..self }
    }

    /// How many requests may be in the store at once. Others get 429. The default is 16.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    /// How many connections may be open. Others are closed. The default is 1,024.
    pub fn connections(mut self, connections: usize) -> Self {
        self.terms.connections = connections;
        self
    }

    /// How long one may last in all. The default is 10 seconds.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.terms.deadline = deadline.min(Duration::from_secs(86_400));
        self
    }

    /// Speaks TLS, with a chain of certificates and its key in PEM.
    ///
    /// # Errors
    ///
    /// [`Malformed`](crate::ErrorKind::Malformed) if they are unreadable or do not match.
    pub fn tls(mut self, chain: &[u8], key: &[u8]) -> Result<Self> {
        let chain = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<_, _>>()
            .map_err(|_| malformed("the certificates are not in PEM"))?;
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|_| malformed("the certificate's key is not in PEM"))?;
        let tls = ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
        self.terms.tls = Some(tls.map_err(malformed)?.into());
        Ok(self)
    }

    /// Answers `/metrics`, as JSON over plain HTTP, on a listener of its own.
    pub fn metrics(self, address: SocketAddr) -> Self {
        Self { metrics: Some(address), ..self }
    }

    /// Is told when the store fails, or its clock falls behind. A client is not told why.
    pub fn on_failure(self, tell: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { on_failure: Box::new(tell), ..self }
    }

    /// Starts it on threads of its own.
    ///
    /// # Errors
    ///
    /// [`Malformed`](crate::ErrorKind::Malformed) for a weak key or over 4,096, and
    /// [`Network`](crate::ErrorKind::Network) if it cannot listen.
    pub fn start(self, address: impl ToSocketAddrs, store: impl RecordStore) -> Result<Server> {
        let is_sound = self.allowed.len() <= MAX_IDENTITIES
            && self.allowed.iter().all(|key| key.strong().is_some());
        ensure(
            is_sound,
            format_args!("a directory allows {MAX_IDENTITIES} keys at most, and no weak one"),
        )?;
        let routes = Arc::new(Routes::new(
            Box::new(store),
            self.allowed,
            self.budgets,
            self.workers,
            self.on_failure,
        ));

        let own = routes.metrics.clone();
        let terms = Terms { connections: 16, tls: None, ..self.terms };
        let metrics = self
            .metrics
            .map(|address| Listener::start(address, terms, move |request| own.answer(request)))
            .transpose()?;
        let own = routes.clone();
        let public = Listener::start(address, self.terms, move |request| own.answer(request))?;

        let (running, stopped) = mpsc::channel();
        let collect = move || {
            while stopped.recv_timeout(COLLECT_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                routes.collect();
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
