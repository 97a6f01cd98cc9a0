//! Accepts connections and serves each on a thread of its own, with limits on their number and
//! duration.

use std::io::{self, Read};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::permits::Permits;
use super::reply::Reply;
use crate::error::network;
use crate::http::{self, Request, RequestHead, ResponseHead, Socket, Stream};
use crate::{ErrorKind, Result};

const STACK_BYTES: usize = 512 << 10;
const MAX_DRAIN_BYTES: u64 = 1 << 20;
const MAX_DRAIN_TIME: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct ListenerOptions {
    pub(super) connections: usize,
    pub(super) deadline: Duration,
    pub(super) tls: Option<Arc<ServerConfig>>,
}

/// A listening socket, which stops accepting when this is dropped.
#[derive(Debug)]
pub(super) struct Listener {
    pub(super) address: SocketAddr,
    is_stopped: Arc<AtomicBool>,
}

impl Listener {
    pub(super) fn start(
        address: impl ToSocketAddrs,
        options: ListenerOptions,
        answer: impl Fn(&Request) -> Reply + Clone + Send + 'static,
    ) -> Result<Self> {
        let socket = TcpListener::bind(address)
            .map_err(|error| network(error).context("it cannot listen there"))?;
        let address = socket.local_addr().map_err(network)?;
        let is_stopped = Arc::new(AtomicBool::new(false));
        let listener = Self { address, is_stopped: is_stopped.clone() };
        thread::Builder::new()
            .spawn(move || accept_connections(&socket, &is_stopped, &options, answer))
            .map_err(network)?;
        Ok(listener)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_stopped.store(true, SeqCst);
        // A connection wakes the accepting thread, which then sees the flag.
        TcpStream::connect_timeout(&self.address, Duration::from_secs(1)).ok();
    }
}

fn accept_connections(
    socket: &TcpListener,
    is_stopped: &AtomicBool,
    options: &ListenerOptions,
    answer: impl Fn(&Request) -> Reply + Clone + Send + 'static,
) {
    let permits = Permits::new(options.connections);
    for incoming in socket.incoming() {
        if is_stopped.load(SeqCst) {
            return;
        }
        let Ok(tcp) = incoming else {
            // Most likely there are no descriptors left, and some connections must end first.
            thread::sleep(Duration::from_millis(50));
            continue;
        };
        let Some(permit) = permits.try_acquire() else { continue };
        let options = options.clone();
        let answer = answer.clone();
        let serve = move || {
            // A failed connection concerns only its client.
            serve_connection(&tcp, &options, answer).ok();
            drop(permit);
        };
        thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).ok();
    }
}

fn serve_connection(
    tcp: &TcpStream,
    options: &ListenerOptions,
    answer: impl Fn(&Request) -> Reply,
) -> Result<()> {
    let socket = Socket { tcp, deadline: Instant::now() + options.deadline };
    let mut stream: Box<dyn Stream> = match &options.tls {
        Some(config) => {
            let connection = ServerConnection::new(config.clone()).map_err(network)?;
            Box::new(StreamOwned::new(connection, socket))
        }
        None => Box::new(socket),
    };

    // The head is read on its own, because even the refusal of a HEAD request must have no body.
    let head = http::read_head::<RequestHead>(&mut stream);
    let is_head_request = head.as_ref().is_ok_and(|(head, _)| head.method == "HEAD");
    let request = head.and_then(|(head, unread_body)| {
        let body = unread_body.read(&mut stream)?;
        Ok(Request { head, body })
    });
    let reply = match &request {
        Ok(request) => answer(request),
        Err(error) if error.kind() == ErrorKind::Network => return Ok(()),
        Err(error) => Reply::refusal(error),
    };

    let body = reply.body.to_string();
    let status_line = format!("HTTP/1.1 {} ", reply.status);
    let head = http::format_head::<ResponseHead>(&status_line, body.len())?;
    let sent_body = if is_head_request { "" } else { &body };
    http::send(&mut stream, &head, sent_body.as_bytes())?;
    drain(socket).map_err(network)
}

/// Discards what the client still sends. Closing with bytes unread would reset the connection, and
/// the client could lose the answer.
fn drain(socket: Socket<'_>) -> io::Result<()> {
    socket.tcp.shutdown(Shutdown::Write)?;
    let deadline = socket.deadline.min(Instant::now() + MAX_DRAIN_TIME);
    let mut rest = Socket { deadline, ..socket }.take(MAX_DRAIN_BYTES);
    io::copy(&mut rest, &mut io::sink())?;
    Ok(())
}
