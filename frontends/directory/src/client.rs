use std::io;
use std::net::TcpStream;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{
    ClientConfig, ClientConnection, ConfigBuilder, RootCertStore, StreamOwned, WantsVerifier,
};
use rustls_platform_verifier::BuilderVerifierExt;
use serde_json::Value;
use url::Url;

use crate::error::{ensure, malformed, network};
use crate::http::{self, Request, Response, Socket, Stream, lost};
use crate::wire::origin;
use crate::{Envelope, ErrorKind, Mutation, PublicKey, Record, Result};

/// Asks one directory. It trusts nothing that it is told.
#[derive(Clone, Debug)]
#[must_use]
pub struct Client {
    url: Url,
    /// Absent for the system's certificates.
    tls: Option<Arc<ClientConfig>>,
    deadline: Duration,
}

impl Client {
    /// A client of the directory at `url`.
    ///
    /// # Errors
    ///
    /// [`Malformed`](ErrorKind::Malformed) unless that is an HTTP or HTTPS origin.
    pub fn new(url: &str) -> Result<Self> {
        let url = origin(url).ok_or_else(|| {
            malformed("a directory is http://HOST:PORT or https://HOST, with no path or password")
        })?;
        Ok(Self { url, tls: None, deadline: Duration::from_secs(10) })
    }

    /// Trusts the certificates in `pem` instead of the system's.
    ///
    /// # Errors
    ///
    /// [`Malformed`](ErrorKind::Malformed) if it has none.
    pub fn trust(self, pem: &[u8]) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        let (added, _) =
            roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
        ensure(added > 0, "it holds no certificate in PEM")?;
        let tls = tls_builder()?.with_root_certificates(roots).with_no_client_auth();
        Ok(Self { tls: Some(tls.into()), ..self })
    }

    /// How long a call may take in all, from the name's lookup to the last byte. The default is 10 seconds.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline: deadline.min(Duration::from_secs(86_400)), ..self }
    }

    /// Its origin.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The record of `key`, which that has signed and which is fresh by this machine's clock.
    ///
    /// # Errors
    ///
    /// The directory's refusal; [`Forged`](ErrorKind::Forged), [`Expired`](ErrorKind::Expired) or
    /// [`Malformed`](ErrorKind::Malformed) for a record that it should not have given; and
    /// [`Network`](ErrorKind::Network).
    pub fn resolve(&self, key: &PublicKey) -> Result<Record> {
        let check = |body: Vec<u8>| {
            let envelope: Envelope = serde_json::from_slice(&body)
                .map_err(|_| malformed("its answer is no envelope"))?;
            if envelope.key() != *key {
                return Err(ErrorKind::Forged.because("it gave the record of another key"));
            }
            let record = envelope.to_record()?;
            record
                .stamp
                .check_at(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())
                .map(|()| record)
        };
        self.ask("GET", &format!("/v1/records/{key}"), &[])
            .and_then(check)
            .map_err(|error| error.context(self.url.authority()))
    }

    /// Has the directory store `mutation`. The same bytes may be sent again.
    ///
    /// # Errors
    ///
    /// The directory's refusal, or [`Network`](ErrorKind::Network), after which it may or may not have it.
    pub fn publish(&self, mutation: &Mutation) -> Result<()> {
        let (method, path, done) = match mutation {
            Mutation::Record(_) => ("PUT", "/v1/records".into(), "stored"),
            Mutation::Delete(envelope) => {
                ("DELETE", format!("/v1/records/{}", envelope.key()), "deleted")
            }
        };
        let check = |body: Vec<u8>| {
            let is_done = serde_json::from_slice::<Value>(&body).is_ok_and(|it| it[done] == true);
            if is_done { Ok(()) } else { Err(network("it does not answer as a directory does")) }
        };
        let body = serde_json::to_vec(mutation.envelope()).map_err(malformed)?;
        self.ask(method, &path, &body)
            .and_then(check)
            .map_err(|error| error.context(self.url.authority()))
    }

    fn ask(&self, method: &str, path: &str, body: &[u8]) -> Result<Vec<u8>> {
        let deadline = Instant::now() + self.deadline;
        let tcp = self.connect(deadline).map_err(lost)?;
        let mut stream = self.secure(Socket { tcp: &tcp, deadline })?;
        http::write::<Request>(
            &mut stream,
            &format!("{method} {path} HTTP/1.1\r\nHost: {}", self.url.authority()),
            body,
            true,
        )?;

        // An answer outside the profile is no refusal: it may be a proxy's.
        let (Response { status }, body) = http::read_head(&mut stream).map_err(network)?;
        let body = body.read(&mut stream).map_err(network)?;
        if status == 200 {
            return Ok(body);
        }
        let said = serde_json::from_slice::<Value>(&body).unwrap_or_default();
        let kind = match ErrorKind::of_status(status) {
            ErrorKind::NotFound if !said["error"].is_string() => {
                return Err(network("it does not answer as a directory does (404)"));
            }
            kind => kind,
        };
        let said = said["error"].as_str().unwrap_or("it gave no reason");
        let said = said.chars().take(200).flat_map(char::escape_default);
        Err(kind.because(format_args!("{} ({status})", String::from_iter(said))))
    }

    fn connect(&self, deadline: Instant) -> io::Result<TcpStream> {
        // The system's lookup has no timeout of its own.
        let url = self.url.clone();
        let (sender, found) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(url.socket_addrs(|| None)))?;
        let addresses = found
            .recv_timeout(Socket::time_until(deadline)?)
            .map_err(|_| io::ErrorKind::TimedOut)??;
        let mut tcp = Err(io::ErrorKind::AddrNotAvailable.into());
        for (tried, address) in addresses.iter().enumerate() {
            let share =
                Socket::time_until(deadline).map(|left| left / (addresses.len() - tried) as u32);
            tcp = tcp.or_else(|_: io::Error| TcpStream::connect_timeout(address, share?));
        }
        tcp
    }

    fn secure<'a>(&self, socket: Socket<'a>) -> Result<Box<dyn Stream + 'a>> {
        if self.url.scheme() == "http" {
            return Ok(Box::new(socket));
        }
        let config = match &self.tls {
            Some(config) => config.clone(),
            None => tls_builder()?
                .with_platform_verifier()
                .map_err(network)?
                .with_no_client_auth()
                .into(),
        };
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let connection =
            ClientConnection::new(config, ServerName::try_from(host).map_err(malformed)?);
        Ok(Box::new(StreamOwned::new(connection.map_err(network)?, socket)))
    }
}

fn tls_builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>> {
    ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(network)
}
