//! A small HTTP/1.1 server, with a thread for each connection. It is written by hand because no
//! server library will cut or stall a body on request.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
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
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    /// Serves HTTP.
    pub(crate) fn start(answer: impl Fn(Request) -> Response + Send + Sync + 'static) -> Self {
        Self::start_tcp(move |connection| serve_http(connection, &answer))
    }

    /// Serves any protocol, by calling `serve` for each connection.
    pub(crate) fn start_tcp(
        serve: impl Fn(&TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), is_stopped: Arc::default() };
        let serve = Arc::new(serve);
        let is_stopped = server.is_stopped.clone();
        thread::spawn(move || {
            for connection in listener.incoming() {
                if is_stopped.load(Ordering::SeqCst) {
                    return;
                }
                let Ok(connection) = connection else { continue };
                let serve = serve.clone();
                thread::spawn(move || {
                    connection.set_nodelay(true)?;
                    serve(&connection)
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
        self.is_stopped.store(true, Ordering::SeqCst);
        // A connection wakes the accepting thread, which then sees the flag.
        TcpStream::connect(self.address).ok();
    }
}

fn serve_http(connection: &TcpStream, answer: &dyn Fn(Request) -> Response) -> io::Result<()> {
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
                // The connection is held open until the client gives up.
                io::copy(&mut incoming, &mut io::sink())?;
                return Ok(());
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
    let mut fields = [httparse::EMPTY_HEADER; 32];
    let mut parsed = httparse::Request::new(&mut fields);
    parsed.parse(&head).map_err(io::Error::other)?;
    let target = parsed.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut headers = BTreeMap::new();
    for field in parsed.headers.iter() {
        let value = String::from_utf8_lossy(field.value).into_owned();
        headers.insert(field.name.to_ascii_lowercase(), value);
    }

    let len = match headers.get("content-length") {
        Some(len) => len.parse().map_err(io::Error::other)?,
        None => 0,
    };
    let mut body = vec![0; len];
    incoming.read_exact(&mut body)?;
    Ok(Request {
        method: parsed.method.unwrap_or_default().into(),
        path: path.into(),
        query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        headers,
        body: body.into(),
    })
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
    if !wants_body {
        return Ok(());
    }
    match *delivery {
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
