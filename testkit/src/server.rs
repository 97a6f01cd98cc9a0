//! HTTP/1.1 with a thread a connection. No server library will cut or stall a body on request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::{Delivery, Request, Response};

/// A port on loopback, which is served until this is dropped.
#[derive(Debug)]
pub(crate) struct Server {
    address: SocketAddr,
    is_over: Arc<AtomicBool>,
}

impl Server {
    pub(crate) fn start(answer: impl Fn(Request) -> Response + Send + Sync + 'static) -> Self {
        Self::of_any_protocol(move |connection| converse(connection, &answer))
    }

    pub(crate) fn of_any_protocol(
        converse: impl Fn(&TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), is_over: Arc::default() };
        let converse = Arc::new(converse);
        let is_over = server.is_over.clone();
        thread::spawn(move || {
            let connections = listener.incoming().take_while(|_| !is_over.load(Ordering::SeqCst));
            for connection in connections.flatten() {
                let converse = converse.clone();
                thread::spawn(move || {
                    connection.set_nodelay(true).and_then(|()| converse(&connection))
                });
            }
        });
        server
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(crate) fn origin(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
        // Wakes the listener.
        TcpStream::connect(self.address).ok();
    }
}

fn converse(connection: &TcpStream, answer: &dyn Fn(Request) -> Response) -> io::Result<()> {
    let mut incoming = BufReader::new(connection);
    loop {
        let request = receive(&mut incoming)?;
        let wants_body = request.method != "HEAD";
        let response = answer(request);
        send(connection, &response, wants_body)?;
        match response.delivery {
            Delivery::Whole | Delivery::Trickled => {}
            Delivery::CutAfter(_) | Delivery::Lost | Delivery::Endless => return Ok(()),
            Delivery::StalledAfter(_) | Delivery::Silent => {
                return io::copy(&mut incoming, &mut io::sink()).map(drop);
            }
        }
    }
}

fn receive(incoming: &mut impl BufRead) -> io::Result<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if incoming.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let target = parsed.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let header = |it: &httparse::Header<'_>| {
        (it.name.to_ascii_lowercase(), String::from_utf8_lossy(it.value).into())
    };
    let request = Request {
        method: parsed.method.unwrap_or_default().into(),
        path: path.into(),
        query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        headers: parsed.headers.iter().map(header).collect(),
        body: Default::default(),
    };
    let len = request.header("content-length").map_or(Ok(0), str::parse);
    let mut body = vec![0; len.map_err(io::Error::other)?];
    Read::read_exact(incoming, &mut body)?;
    Ok(Request { body: body.into(), ..request })
}

fn send(mut out: &TcpStream, response: &Response, wants_body: bool) -> io::Result<()> {
    let Response { status, headers, body, delivery } = response;
    let mut head = format!("HTTP/1.1 {status} Synthetic\r\n");
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    match delivery {
        Delivery::Lost | Delivery::Silent => return Ok(()),
        Delivery::Endless => head += "connection: close\r\n\r\n",
        _ => head += &format!("content-length: {}\r\n\r\n", body.len()),
    }
    out.write_all(head.as_bytes())?;
    match *delivery {
        _ if !wants_body => Ok(()),
        Delivery::CutAfter(len) | Delivery::StalledAfter(len) => {
            out.write_all(&body[..len.min(body.len())])
        }
        Delivery::Trickled => body.chunks(1).try_for_each(|byte| {
            thread::sleep(Duration::from_millis(10));
            out.write_all(byte)
        }),
        Delivery::Endless => loop {
            out.write_all(body)?;
        },
        _ => out.write_all(body),
    }
}
