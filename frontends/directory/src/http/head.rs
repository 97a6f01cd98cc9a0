//! Parses the head of a message with httparse, and refuses what the profile does not allow.

use httparse::{EMPTY_HEADER, Header};

use crate::Result;
use crate::error::{ensure, malformed};
use crate::wire::parse_origin;

/// The first line and the header fields of a request or a response.
pub(crate) trait Head: Sized {
    /// Parses a complete head. Returns it with the length of the body that follows.
    fn parse(bytes: &[u8]) -> Result<(Self, u64)>;
}

#[derive(Clone, Debug)]
pub(crate) struct RequestHead {
    pub(crate) method: String,
    pub(crate) path: String,
}

pub(crate) struct ResponseHead {
    pub(crate) status: u16,
}

impl Head for RequestHead {
    fn parse(bytes: &[u8]) -> Result<(Self, u64)> {
        let mut fields = empty_fields_for(bytes);
        let mut head = httparse::Request::new(&mut fields);
        head.parse(bytes).map_err(malformed)?;

        let method = head.method.unwrap_or_default();
        ensure((1..=16).contains(&method.len()), "a method has 16 bytes at most")?;

        let path = head.path.unwrap_or_default();
        let is_plain_path =
            path.starts_with('/') && path.len() <= 512 && !path.contains(['?', '#', '\\']);
        ensure(is_plain_path, "a target is a path of 512 bytes at most, with no query")?;

        let is_host_valid = match single_field(head.headers, "host")? {
            Some(host) => is_authority(host),
            // Only HTTP/1.0 may leave the field out.
            None => head.version == Some(0),
        };
        ensure(is_host_valid, "HTTP/1.1 needs a valid Host")?;

        let body_len = content_length(head.headers)?.unwrap_or(0);
        Ok((Self { method: method.into(), path: path.into() }, body_len))
    }
}

impl Head for ResponseHead {
    fn parse(bytes: &[u8]) -> Result<(Self, u64)> {
        let mut fields = empty_fields_for(bytes);
        let mut head = httparse::Response::new(&mut fields);
        head.parse(bytes).map_err(malformed)?;
        let status = head.code.unwrap_or_default();
        let body_len = match (status, content_length(head.headers)?) {
            (204, None) | (304, _) => 0,
            (200..=599, Some(len)) if status != 204 => len,
            _ => {
                return Err(malformed(
                    "a response has a final status, and a Content-Length unless that is 204",
                ));
            }
        };
        Ok((Self { status }, body_len))
    }
}

/// Returns a slot for each line of `head`, for httparse to fill.
fn empty_fields_for<'a>(head: &[u8]) -> Vec<Header<'a>> {
    let lines = head.iter().filter(|&&byte| byte == b'\n').count();
    vec![EMPTY_HEADER; lines]
}

fn is_authority(host: &str) -> bool {
    !host.contains(['/', '\\', ' ', '\t']) && parse_origin(&format!("http://{host}")).is_some()
}

/// Returns the value of the field `name`, which must not occur twice.
fn single_field<'a>(fields: &[Header<'a>], name: &str) -> Result<Option<&'a str>> {
    let mut matching = fields.iter().filter(|field| field.name.eq_ignore_ascii_case(name));
    let Some(field) = matching.next() else { return Ok(None) };
    let value = str::from_utf8(field.value).map_err(malformed)?;
    ensure(matching.next().is_none(), format_args!("{name} is there twice"))?;
    Ok(Some(value.trim()))
}

/// Returns the `Content-Length`, and refuses every other way to frame or encode a body.
fn content_length(fields: &[Header<'_>]) -> Result<Option<u64>> {
    for name in ["transfer-encoding", "expect"] {
        ensure(single_field(fields, name)?.is_none(), format_args!("{name} is not supported"))?;
    }
    if let Some(encoding) = single_field(fields, "content-encoding")? {
        ensure(encoding.eq_ignore_ascii_case("identity"), "content-encoding is not supported")?;
    }
    let Some(text) = single_field(fields, "content-length")? else { return Ok(None) };
    let is_decimal = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    ensure(is_decimal, "content-length is one decimal number")?;
    // A number that overflows is refused later, like any other length that is too large.
    Ok(Some(text.parse().unwrap_or(u64::MAX)))
}
