//! GHCR's answers, as `spec/registry.md` records them. Nobody has recorded its uploads, so those
//! follow the distribution specification.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{PASSWORD, Request, Response, Route, USER};

const GUEST: &str = "Bearer QQ==";
const SIGNED_FOR: SignedDuration = SignedDuration::from_mins(7);

#[derive(Debug, Default)]
pub(crate) struct Ghcr {
    pub(crate) blob_origin: String,
    pub(crate) is_private: bool,
    /// By the header that carries each.
    pub(crate) tokens: HashMap<String, Token>,
    /// A URL is good only with the signature that this makes.
    pub(crate) signing_key: u32,
    repositories: HashMap<String, Repository>,
    issued: u32,
}

#[derive(Debug)]
pub(crate) struct Token {
    repository: String,
    may_push: bool,
}

#[derive(Debug, Default)]
struct Repository {
    blobs: HashMap<String, Bytes>,
    /// By tag and by digest.
    manifests: HashMap<String, Bytes>,
    /// In the order of their first push.
    tags: Vec<String>,
}

impl Ghcr {
    pub(crate) fn answer(&mut self, request: &Request) -> Response {
        let route = request.route();
        let name = repository_of(request);
        match route {
            Route::Token => return self.token(request),
            Route::SignedUrl => return self.signed_blob(request),
            _ => {}
        }
        if let Some(refusal) = self.refusal(request, name) {
            return refusal;
        }
        let signed = self.signed_url(name, request.reference());
        let repository = self.repositories.entry(name.into()).or_default();
        match (route, &*request.method) {
            (Route::Manifest, "PUT") => repository.put_manifest(request),
            (Route::Manifest, _) => repository.manifest(request.reference()),
            (Route::Tags, _) => repository.tags(request),
            (Route::Upload, "POST") => Response::new(202).header("location", "one?_state=s"),
            (Route::Upload, _) => repository.put_blob(request),
            (_, method) => match repository.blobs.get(request.reference()) {
                None => Response::error(404, "BLOB_UNKNOWN"),
                Some(blob) if method == "HEAD" => Response::new(200).body(blob.clone()),
                Some(_) => Response::new(307).header("location", signed),
            },
        }
    }

    fn refusal(&self, request: &Request, name: &str) -> Option<Response> {
        let is_read = matches!(&*request.method, "GET" | "HEAD");
        let host = request.header("host").unwrap_or_default();
        let challenge = Response::error(401, "UNAUTHORIZED").header(
            "www-authenticate",
            format_args!(
                r#"Bearer realm="http://{host}/token",service="{host}",scope="repository:{name}:pull""#
            ),
        );
        match request.header("authorization") {
            Some(GUEST) if is_read && !self.is_private => None,
            None | Some(GUEST) => Some(challenge),
            Some(header) => match self.tokens.get(header) {
                Some(token) if token.repository == name && (is_read || token.may_push) => None,
                _ => Some(Response::error(403, "DENIED")),
            },
        }
    }

    fn token(&mut self, request: &Request) -> Response {
        let scope = request.query.get("scope").and_then(|it| it.strip_prefix("repository:"));
        let (name, actions) = scope.and_then(|scope| scope.split_once(':')).unwrap_or_default();
        let may_push = actions.contains("push");
        let login = format!("Basic {}", STANDARD.encode(format!("{USER}:{PASSWORD}")));
        let is_there = self.repositories.get(name).is_some_and(|it| !it.tags.is_empty());
        let is_open = is_there && !self.is_private && !may_push;
        if !request.header("authorization").map_or(is_open, |header| header == login) {
            return Response::error(403, "DENIED");
        }
        self.issued += 1;
        let token = format!("secret-token-{}", self.issued);
        self.tokens.insert(format!("Bearer {token}"), Token { repository: name.into(), may_push });
        Response::new(200).body(json!({ "token": token }).to_string())
    }

    fn signed_url(&self, name: &str, digest: &str) -> String {
        let origin = &self.blob_origin;
        let expiry = Timestamp::now() + SIGNED_FOR;
        format!("{origin}/signed/{name}/blobs/{digest}?se={expiry:.0}&sig={}", self.signature())
    }

    fn signature(&self) -> String {
        format!("secret-signature-{}", self.signing_key)
    }

    fn signed_blob(&self, request: &Request) -> Response {
        if request.query.get("sig") != Some(&self.signature()) {
            return Response::new(403);
        }
        let blob = &self.repositories[repository_of(request)].blobs[request.reference()];
        match request.range() {
            None => Response::new(200).body(blob.clone()),
            Some(range) if range.start >= blob.len() => Response::new(416),
            Some(range) => {
                let start = range.start;
                let end = range.end.min(blob.len());
                let size = blob.len();
                Response::new(206)
                    .header("content-range", format_args!("bytes {start}-{}/{size}", end - 1))
                    .body(blob.slice(start..end))
            }
        }
    }
}

impl Repository {
    fn manifest(&self, reference: &str) -> Response {
        self.manifests.get(reference).map_or(Response::error(404, "MANIFEST_UNKNOWN"), |bytes| {
            Response::new(200).header("docker-content-digest", digest(bytes)).body(bytes.clone())
        })
    }

    /// Like GHCR, it overwrites a tag without a word.
    fn put_manifest(&mut self, request: &Request) -> Response {
        let Ok(manifest) = serde_json::from_slice::<Value>(&request.body) else {
            return Response::error(400, "MANIFEST_INVALID");
        };
        let layers = manifest["layers"].as_array().into_iter().flatten();
        let mut blobs = layers.chain([&manifest["config"]]).map(|blob| blob["digest"].as_str());
        if !blobs.all(|digest| digest.is_some_and(|digest| self.blobs.contains_key(digest))) {
            return Response::error(400, "MANIFEST_BLOB_UNKNOWN");
        }
        let tag = request.reference();
        if self.manifests.insert(tag.into(), request.body.clone()).is_none() {
            self.tags.push(tag.into());
        }
        self.manifests.insert(digest(&request.body), request.body.clone());
        Response::new(201)
    }

    fn put_blob(&mut self, Request { query, body, .. }: &Request) -> Response {
        if !query.contains_key("_state") {
            return Response::error(404, "BLOB_UPLOAD_UNKNOWN");
        } else if query.get("digest") != Some(&digest(body)) {
            return Response::error(400, "DIGEST_INVALID");
        }
        self.blobs.insert(digest(body), body.clone());
        Response::new(201)
    }

    fn tags(&self, Request { path, query, .. }: &Request) -> Response {
        if self.tags.is_empty() {
            return Response::error(404, "NAME_UNKNOWN");
        }
        let count = query.get("n").and_then(|n| n.parse().ok()).unwrap_or(100usize).min(1000);
        let last = self.tags.iter().position(|tag| Some(tag) == query.get("last"));
        let rest = &self.tags[last.map_or(0, |last| last + 1)..];
        let page = &rest[..count.min(rest.len())];
        let response = Response::new(200).body(json!({ "tags": page }).to_string());
        match page.last().filter(|_| page.len() < rest.len()) {
            Some(last) => response
                .header("link", format_args!(r#"<{path}?last={last}&n={count}>; rel="next""#)),
            None => response,
        }
    }
}

fn repository_of(Request { path, .. }: &Request) -> &str {
    let path = path.trim_start_matches("/v2/").trim_start_matches("/signed/");
    let cuts = ["/blobs/", "/manifests/", "/tags/"].map(|part| path.split_once(part));
    cuts.into_iter().flatten().next().map_or("", |(name, _)| name)
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}
