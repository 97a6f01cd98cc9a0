//! What httparse finds in a head, and what of that is refused.

use httparse::{EMPTY_HEADER, Header};

use crate::Result;
use crate::error::{ensure, malformed};
use crate::wire::origin;

pub(crate) trait Head: Sized {
    /// A whole head, and the length of its body.
    fn parse(bytes: &[u8]) -> Result<(Self, u64)>;
}

#[cfg_attr(not(feature = "service"), expect(dead_code, reason = "a client only checks its own"))]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) path: String,
}

pub(crate) struct Response {
    pub(crate) status: u16,
}

impl Head for Request {
    fn parse(bytes: &[u8]) -> Result<(Self, u64)> {
        let mut fields = room_for(bytes);
        let mut head = httparse::Request::new(&mut fields);
        head.parse(bytes).map_err(malformed)?;
        let method = head.method.unwrap_or_default();
        let path = head.path.unwrap_or_default();
        ensure((1..=16).contains(&method.len()), "a method has 16 bytes at most")?;
        let is_plain =
            path.starts_with('/') && path.len() <= 512 && !path.contains(['?', '#', '\\']);
        ensure(is_plain, "a target is a path of 512 bytes at most, with no query")?;

        let is_authority = |host: &str| {
            !host.contains(['/', '\\', ' ', '\t']) && origin(&format!("http://{host}")).is_some()
        };
        let has_host = single(head.headers, "host")?.map_or(head.version == Some(0), is_authority);
        ensure(has_host, "HTTP/1.1 needs a valid Host")?;
        Ok((Self { method: method.into(), path: path.into() }, length(head.headers)?.unwrap_or(0)))
    }
}

impl Head for Response {
    fn parse(bytes: &[u8]) -> Result<(Self, u64)> {
        let mut fields = room_for(bytes);
        let mut head = httparse::Response::new(&mut fields);
        head.parse(bytes).map_err(malformed)?;
        let status = head.code.unwrap_or_default();
        let len = match (status, length(head.headers)?) {
            (204, None) | (304, _) => 0,
            (200..=599, Some(len)) if status != 204 => len,
            _ => {
                return Err(malformed(
                    "a response has a final status, and a Content-Length unless that is 204",
                ));
            }
        };
        Ok((Self { status }, len))
    }
}

fn room_for<'a>(head: &[u8]) -> Vec<Header<'a>> {
    vec![EMPTY_HEADER; head.iter().filter(|&&byte| byte == b'\n').count()]
}

fn single<'a>(fields: &[Header<'a>], name: &str) -> Result<Option<&'a str>> {
    let mut values =
        fields.iter().filter(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.value);
    let value = values.next().map(str::from_utf8).transpose().map_err(malformed)?;
    ensure(values.next().is_none(), format_args!("{name} is there twice"))
        .map(|()| value.map(str::trim))
}

fn length(fields: &[Header<'_>]) -> Result<Option<u64>> {
    for name in ["transfer-encoding", "expect"] {
        ensure(single(fields, name)?.is_none(), format_args!("{name} is not supported"))?;
    }
    let is_plain =
        single(fields, "content-encoding")?.is_none_or(|it| it.eq_ignore_ascii_case("identity"));
    ensure(is_plain, "content-encoding is not supported")?;
    let Some(text) = single(fields, "content-length")? else { return Ok(None) };
    ensure(
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()),
        "content-length is one decimal number",
    )?;
    Ok(Some(text.parse().unwrap_or(u64::MAX)))
}
