//! Connections: a thread each, so many at most, and each for so long at most.

use std::io::{self, Read};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::error::network;
use crate::http::{self, Response, Socket, Stream};
use crate::{Error, ErrorKind, Result};

const STACK_BYTES: usize = 512 << 10;

#[derive(Clone)]
pub(super) struct Terms {
    pub(super) connections: usize,
    pub(super) deadline: Duration,
    pub(super) tls: Option<Arc<ServerConfig>>,
}

pub(super) struct Request {
    pub(super) method: String,
    pub(super) path: String,
    pub(super) body: Vec<u8>,
}

/// A status and a body.
pub(super) type Reply = (u16, Value);

pub(super) fn refusal(error: &Error) -> Reply {
    let status = error.kind().status();
    // It may name the folder.
    (
        status,
        json!({"error": if status == 500 { "the directory cannot answer now".into() } else { error.to_string() }}),
    )
}

/// One of so many places, until it is dropped.
pub(super) struct Permit(Arc<AtomicUsize>);

impl Permit {
    pub(super) fn take(free: &Arc<AtomicUsize>) -> Option<Self> {
        free.fetch_update(SeqCst, SeqCst, |free| free.checked_sub(1))
            .ok()
            .map(|_| Self(free.clone()))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.fetch_add(1, SeqCst);
    }
}

#[derive(Debug)]
pub(super) struct Listener {
    pub(super) address: SocketAddr,
    is_over: Arc<AtomicBool>,
}

impl Listener {
    pub(super) fn start(
        address: impl ToSocketAddrs,
        terms: Terms,
        answer: impl Fn(&Request) -> Reply + Clone + Send + 'static,
    ) -> Result<Self> {
        let socket = TcpListener::bind(address)
            .map_err(|error| network(error).context("it cannot listen there"))?;
        let listener =
            Self { address: socket.local_addr().map_err(network)?, is_over: Arc::default() };
        let is_over = listener.is_over.clone();
        let free = Arc::new(terms.connections.into());
        let accept = move || {
            for tcp in socket.incoming().take_while(|_| !is_over.load(SeqCst)) {
                // Most likely there are no descriptors left, and some connections must end first.
                let Ok(tcp) = tcp.inspect_err(|_| thread::sleep(Duration::from_millis(50))) else {
                    continue;
                };
                let Some(permit) = Permit::take(&free) else { continue };
                let terms = terms.clone();
                let answer = answer.clone();
                thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn(move || (converse(&tcp, &terms, answer), permit).0)
                    .ok();
            }
        };
        thread::Builder::new().spawn(accept).map(|_| listener).map_err(network)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
        // Wakes the thread that accepts.
        TcpStream::connect_timeout(&self.address, Duration::from_secs(1)).ok();
    }
}

fn converse(tcp: &TcpStream, terms: &Terms, answer: impl Fn(&Request) -> Reply) -> Result<()> {
    let socket = Socket { tcp, deadline: Instant::now() + terms.deadline };
    let mut stream: Box<dyn Stream> = match terms.tls.clone() {
        Some(config) => {
            Box::new(StreamOwned::new(ServerConnection::new(config).map_err(network)?, socket))
        }
        None => Box::new(socket),
    };
    let mut is_head = false;
    let request =
        http::read_head(&mut stream).and_then(|(http::Request { method, path }, body)| {
            is_head = method == "HEAD";
            Ok(Request { method, path, body: body.read(&mut stream)? })
        });
    let (status, body) = match &request {
        Ok(request) => answer(request),
        Err(error) if error.kind() == ErrorKind::Network => return Ok(()),
        Err(error) => refusal(error),
    };
    http::write::<Response>(
        &mut stream,
        &format!("HTTP/1.1 {status} "),
        body.to_string().as_bytes(),
        !is_head,
    )?;

    // To close with bytes unread would reset the connection, and could take the answer with it.
    let rest =
        Socket { deadline: socket.deadline.min(Instant::now() + Duration::from_secs(1)), tcp };
    tcp.shutdown(Shutdown::Write)
        .and_then(|()| io::copy(&mut rest.take(1 << 20), &mut io::sink()))
        .map(drop)
        .map_err(network)
}
