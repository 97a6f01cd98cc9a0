//! The client, which resolves and publishes records.

use std::io;
use std::net::{SocketAddr, TcpStream};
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
use crate::http::{self, RequestHead, Response, Socket, Stream, connection_error};
use crate::wire::parse_origin;
use crate::{Envelope, Error, ErrorKind, Mutation, PublicKey, Record, Result};

/// How much of a refusal's reason is repeated in an error.
const MAX_REASON_CHARS: usize = 200;

/// A client of one directory. It verifies every record, so the directory need not be trusted.
#[derive(Clone, Debug)]
#[must_use]
pub struct Client {
    url: Url,
    /// With `None`, the system's certificates are trusted.
    tls: Option<Arc<ClientConfig>>,
    deadline: Duration,
}

impl Client {
    /// Creates a client of the directory at `url`.
    ///
    /// # Errors
    ///
    /// Fails with [`Malformed`](ErrorKind::Malformed) unless `url` is an HTTP or HTTPS origin.
    pub fn new(url: &str) -> Result<Self> {
        let url = parse_origin(url).ok_or_else(|| {
            malformed("a directory is http://HOST:PORT or https://HOST, with no path or password")
        })?;
        Ok(Self { url, tls: None, deadline: Duration::from_secs(10) })
    }

    /// Trusts the certificates in `pem` instead of the system's.
    ///
    /// # Errors
    ///
    /// Fails with [`Malformed`](ErrorKind::Malformed) if `pem` holds no certificate.
    pub fn trust(self, pem: &[u8]) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        let certificates = CertificateDer::pem_slice_iter(pem).flatten();
        let (added, _ignored) = roots.add_parsable_certificates(certificates);
        ensure(added > 0, "it holds no certificate in PEM")?;
        let tls = tls_builder()?.with_root_certificates(roots).with_no_client_auth();
        Ok(Self { tls: Some(tls.into()), ..self })
    }

    /// Sets how long a call may take in all, from the DNS lookup to the last byte. The default is
    /// 10 seconds.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline: deadline.min(Duration::from_secs(86_400)), ..self }
    }

    /// Returns the directory's origin.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Fetches the record of `key`, and checks that `key` has signed it and that it is fresh by
    /// this machine's clock.
    ///
    /// # Errors
    ///
    /// Fails with the directory's refusal, or with [`Network`](ErrorKind::Network). A record that
    /// the directory should not have given is [`Forged`](ErrorKind::Forged),
    /// [`Expired`](ErrorKind::Expired) or [`Malformed`](ErrorKind::Malformed).
    pub fn resolve(&self, key: &PublicKey) -> Result<Record> {
        self.request("GET", &format!("/v1/records/{key}"), &[])
            .and_then(|body| verify_record(&body, key))
            .map_err(|error| error.context(self.url.authority()))
    }

    /// Asks the directory to store `mutation`. It is safe to send the same mutation again.
    ///
    /// # Errors
    ///
    /// Fails with the directory's refusal, or with [`Network`](ErrorKind::Network), after which the
    /// directory may or may not have stored the mutation.
    pub fn publish(&self, mutation: &Mutation) -> Result<()> {
        let body = serde_json::to_vec(mutation.envelope()).map_err(malformed)?;
        let outcome = match mutation {
            Mutation::Record(_) => self
                .request("PUT", "/v1/records", &body)
                .and_then(|answer| check_acknowledged(&answer, "stored")),
            Mutation::Delete(envelope) => self
                .request("DELETE", &format!("/v1/records/{}", envelope.key()), &body)
                .and_then(|answer| check_acknowledged(&answer, "deleted")),
        };
        outcome.map_err(|error| error.context(self.url.authority()))
    }

    /// Makes one request, and returns the body of the response if its status is 200.
    fn request(&self, method: &str, path: &str, body: &[u8]) -> Result<Vec<u8>> {
        let deadline = Instant::now() + self.deadline;
        let tcp = self.connect(deadline).map_err(connection_error)?;
        let mut stream = self.add_tls_if_https(Socket { tcp: &tcp, deadline })?;
        let first_lines = format!("{method} {path} HTTP/1.1\r\nHost: {}", self.url.authority());
        let head = http::format_head::<RequestHead>(&first_lines, body.len())?;
        http::send(&mut stream, &head, body)?;

        // A response that breaks the profile may come from a proxy, so it is a network failure and
        // not a refusal.
        let response = Response::read(&mut stream).map_err(network)?;
        if response.status() != 200 {
            return Err(refusal_error(&response));
        }
        Ok(response.into_body())
    }

    /// Tries the directory's addresses in turn, giving each an equal share of the time that is
    /// left.
    fn connect(&self, deadline: Instant) -> io::Result<TcpStream> {
        let addresses = self.look_up(deadline)?;
        let mut last_error = io::Error::from(io::ErrorKind::AddrNotAvailable);
        for (tried, address) in addresses.iter().enumerate() {
            let untried = (addresses.len() - tried) as u32;
            let timeout = Socket::time_until(deadline)? / untried;
            match TcpStream::connect_timeout(address, timeout) {
                Ok(tcp) => return Ok(tcp),
                Err(error) => last_error = error,
            }
        }
        Err(last_error)
    }

    fn look_up(&self, deadline: Instant) -> io::Result<Vec<SocketAddr>> {
        // The system's lookup has no timeout of its own, so it runs on a thread that can be
        // abandoned.
        let url = self.url.clone();
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(url.socket_addrs(|| None)))?;
        match receiver.recv_timeout(Socket::time_until(deadline)?) {
            Ok(addresses) => addresses,
            Err(_) => Err(io::ErrorKind::TimedOut.into()),
        }
    }

    fn add_tls_if_https<'a>(&self, socket: Socket<'a>) -> Result<Box<dyn Stream + 'a>> {
        if self.url.scheme() == "http" {
            return Ok(Box::new(socket));
        }
        let config = match &self.tls {
            Some(config) => config.clone(),
            None => {
                let builder = tls_builder()?.with_platform_verifier().map_err(network)?;
                Arc::new(builder.with_no_client_auth())
            }
        };
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let server_name = ServerName::try_from(host).map_err(malformed)?;
        let connection = ClientConnection::new(config, server_name).map_err(network)?;
        Ok(Box::new(StreamOwned::new(connection, socket)))
    }
}

fn verify_record(body: &[u8], key: &PublicKey) -> Result<Record> {
    let envelope: Envelope =
        serde_json::from_slice(body).map_err(|_| malformed("its answer is no envelope"))?;
    if envelope.key() != *key {
        return Err(ErrorKind::Forged.because("it gave the record of another key"));
    }
    let record = envelope.to_record()?;
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    record.stamp.check_at(now)?;
    Ok(record)
}

/// Checks that `body` is a JSON object in which `field` is `true`.
fn check_acknowledged(body: &[u8], field: &str) -> Result<()> {
    let answer: Value = serde_json::from_slice(body).unwrap_or_default();
    if answer[field] != true {
        return Err(network("it does not answer as a directory does"));
    }
    Ok(())
}

fn refusal_error(response: &Response) -> Error {
    let status = response.status();
    let kind = ErrorKind::of_status(status);
    let answer: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    let reason = match answer["error"].as_str() {
        Some(reason) => reason,
        // Any web server answers 404. Only a directory's own 404 means that the key has no record.
        None if kind == ErrorKind::NotFound => {
            return network("it does not answer as a directory does (404)");
        }
        None => "it gave no reason",
    };
    let reason: String =
        reason.chars().take(MAX_REASON_CHARS).flat_map(char::escape_default).collect();
    kind.because(format_args!("{reason} ({status})"))
}

fn tls_builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>> {
    ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(network)
}
