//! The page, and the documents that are made from the table of routes.

mod openapi;
mod page;
mod stable;
mod text;

use std::sync::LazyLock;

use dpk::Sha256;
use http::header::{ACCEPT, CACHE_CONTROL, CONTENT_SECURITY_POLICY, VARY};
use http::{HeaderMap, HeaderValue, Response};

use crate::Body;
use crate::body::Rest;
use crate::reply::{self, JSON, TEXT};
use crate::table::Document;

static LLMS: LazyLock<String> = LazyLock::new(text::llms);
static LLMS_FULL: LazyLock<String> = LazyLock::new(text::llms_full);
static SKILL: LazyLock<String> = LazyLock::new(text::skill);
static STABLE: LazyLock<String> = LazyLock::new(|| format!("{:#}\n", stable::document()));
static OPENAPI: LazyLock<String> = LazyLock::new(|| {
    let mut document = openapi::document();
    let all = format!("{}{}{}{document}", *LLMS, *LLMS_FULL, *SKILL);
    document["info"]["version"] = Sha256::of(all.as_bytes()).short().into();
    format!("{document}\n")
});

pub(crate) fn serve<S>(document: Document, request: &HeaderMap) -> Response<Body<S>> {
    let accept = request.get(ACCEPT).and_then(|accept| accept.to_str().ok());
    let wants_html = accept.is_some_and(|accept| accept.contains("text/html"));
    let (text, media_type): (&'static String, _) = match document {
        Document::Home if wants_html => (&page::PAGE, "text/html; charset=utf-8"),
        Document::Home | Document::Llms => (&LLMS, TEXT),
        Document::LlmsFull => (&LLMS_FULL, TEXT),
        Document::OpenApi => (&OPENAPI, JSON),
        Document::Skill => (&SKILL, "text/markdown; charset=utf-8"),
        Document::Stable => (&STABLE, JSON),
    };
    let mut response = reply::new(Body::new(text.as_str(), Rest::None), media_type);
    let headers = response.headers_mut();
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("public, max-age=300"));
    if matches!(document, Document::Home) {
        headers.insert(VARY, ACCEPT.into());
        reply::set(headers, CONTENT_SECURITY_POLICY, &*page::POLICY);
    }
    response
}
