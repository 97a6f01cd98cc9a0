//! Whole requests and responses.

use std::io::Read;

use super::{RequestHead, ResponseHead, read_head};
use crate::Result;

/// A request that keeps to the profile.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) head: RequestHead,
    pub(crate) body: Vec<u8>,
}

impl Request {
    /// Reads one request. Bytes that follow it may be consumed, since a connection carries only
    /// one.
    ///
    /// # Errors
    ///
    /// Fails with [`Malformed`](crate::ErrorKind::Malformed) if the message breaks the profile,
    /// with [`TooLarge`](crate::ErrorKind::TooLarge) if its body is over the limit, and with
    /// [`Network`](crate::ErrorKind::Network) if `stream` fails or ends early.
    pub fn read(mut stream: impl Read) -> Result<Self> {
        let (head, unread_body) = read_head(&mut stream)?;
        let body = unread_body.read(&mut stream)?;
        Ok(Self { head, body })
    }

    /// Returns the method, such as `GET`.
    pub fn method(&self) -> &str {
        &self.head.method
    }

    /// Returns the path, which starts with a slash and has no query.
    pub fn path(&self) -> &str {
        &self.head.path
    }

    /// Returns the body, which may be empty.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// Takes the body out of the request.
    pub fn into_body(self) -> Vec<u8> {
        self.body
    }
}

/// A response that keeps to the profile.
#[derive(Clone, Debug)]
pub struct Response {
    status: u16,
    body: Vec<u8>,
}

impl Response {
    /// Reads one response. Bytes that follow it may be consumed, since a connection carries only
    /// one.
    ///
    /// # Errors
    ///
    /// Fails as [`Request::read`] does.
    pub fn read(mut stream: impl Read) -> Result<Self> {
        let (ResponseHead { status }, unread_body) = read_head(&mut stream)?;
        let body = unread_body.read(&mut stream)?;
        Ok(Self { status, body })
    }

    /// Returns the status code, from 200 to 599.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// Returns the body, which may be empty.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// Takes the body out of the response.
    pub fn into_body(self) -> Vec<u8> {
        self.body
    }
}
