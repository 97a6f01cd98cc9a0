//! A model of GHCR, which answers as `spec/registry.md` records. Nobody has recorded GHCR's
//! uploads, so those follow the distribution specification.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{PASSWORD, Request, Response, Route, USER};

/// The fixed token with which GHCR lets anyone read a public package.
const GUEST: &str = "Bearer QQ==";
const SIGNED_URL_LIFE: SignedDuration = SignedDuration::from_mins(7);
const DEFAULT_TAGS_PER_PAGE: usize = 100;
const MAX_TAGS_PER_PAGE: usize = 1000;

#[derive(Debug, Default)]
pub(crate) struct Ghcr {
    pub(crate) blob_origin: String,
    pub(crate) is_private: bool,
    /// The valid tokens, by the `Authorization` header that carries each.
    pub(crate) tokens: HashMap<String, Token>,
    /// Signatures are made from this number, so changing it invalidates every signed URL.
    pub(crate) signing_key: u32,
    repositories: HashMap<String, Repository>,
    tokens_issued: u32,
}

#[derive(Debug)]
pub(crate) struct Token {
    repository: String,
    may_push: bool,
}

#[derive(Debug, Default)]
struct Repository {
    blobs: HashMap<String, Bytes>,
    /// Each manifest is here under its tag and under its digest.
    manifests: HashMap<String, Bytes>,
    /// The tags, in the order in which they were first pushed.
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
        let signed_url = self.signed_url(name, request.reference());
        let repository = self.repositories.entry(name.into()).or_default();
        match (route, request.method.as_str()) {
            (Route::Manifest, "PUT") => repository.put_manifest(request),
            (Route::Manifest, _) => repository.manifest(request.reference()),
            (Route::Tags, _) => repository.tags(request),
            // The location is relative and has a query, both of which a client must respect.
            (Route::Upload, "POST") => Response::new(202).header("location", "one?_state=s"),
            (Route::Upload, _) => repository.put_blob(request),
            _ => repository.blob(request, &signed_url),
        }
    }

    /// Returns the response that refuses `request`, unless it is authorised for the repository
    /// `name`.
    fn refusal(&self, request: &Request, name: &str) -> Option<Response> {
        let is_read = matches!(request.method.as_str(), "GET" | "HEAD");
        match request.header("authorization") {
            Some(GUEST) if is_read && !self.is_private => None,
            None | Some(GUEST) => Some(challenge(request, name)),
            Some(header) => match self.tokens.get(header) {
                Some(token) if token.repository == name && (is_read || token.may_push) => None,
                _ => Some(Response::error(403, "DENIED")),
            },
        }
    }

    fn token(&mut self, request: &Request) -> Response {
        let scope = request.query.get("scope").and_then(|scope| scope.strip_prefix("repository:"));
        let (name, actions) = scope.and_then(|scope| scope.split_once(':')).unwrap_or_default();
        let may_push = actions.contains("push");
        let is_granted = match request.header("authorization") {
            Some(header) => {
                header == format!("Basic {}", STANDARD.encode(format!("{USER}:{PASSWORD}")))
            }
            None => self.has_repository(name) && !self.is_private && !may_push,
        };
        if !is_granted {
            return Response::error(403, "DENIED");
        }
        self.tokens_issued += 1;
        let token = format!("secret-token-{}", self.tokens_issued);
        self.tokens.insert(format!("Bearer {token}"), Token { repository: name.into(), may_push });
        Response::new(200).body(json!({ "token": token }).to_string())
    }

    /// A repository exists once a manifest has been pushed to it.
    fn has_repository(&self, name: &str) -> bool {
        self.repositories.get(name).is_some_and(|repository| !repository.tags.is_empty())
    }

    fn signed_url(&self, name: &str, digest: &str) -> String {
        let origin = &self.blob_origin;
        let expiry = Timestamp::now() + SIGNED_URL_LIFE;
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
        let Some(bytes) = self.manifests.get(reference) else {
            return Response::error(404, "MANIFEST_UNKNOWN");
        };
        Response::new(200).header("docker-content-digest", digest(bytes)).body(bytes.clone())
    }

    /// Stores a manifest. Like GHCR, this silently overwrites a tag that exists.
    fn put_manifest(&mut self, request: &Request) -> Response {
        let Ok(manifest) = serde_json::from_slice::<Value>(&request.body) else {
            return Response::error(400, "MANIFEST_INVALID");
        };
        let layers = manifest["layers"].as_array().into_iter().flatten();
        for descriptor in layers.chain([&manifest["config"]]) {
            let digest = descriptor["digest"].as_str().unwrap_or_default();
            if !self.blobs.contains_key(digest) {
                return Response::error(400, "MANIFEST_BLOB_UNKNOWN");
            }
        }
        let tag = request.reference();
        if !self.manifests.contains_key(tag) {
            self.tags.push(tag.into());
        }
        self.manifests.insert(tag.into(), request.body.clone());
        self.manifests.insert(digest(&request.body), request.body.clone());
        Response::new(201)
    }

    fn blob(&self, request: &Request, signed_url: &str) -> Response {
        match self.blobs.get(request.reference()) {
            None => Response::error(404, "BLOB_UNKNOWN"),
            Some(blob) if request.method == "HEAD" => Response::new(200).body(blob.clone()),
            Some(_) => Response::new(307).header("location", signed_url),
        }
    }

    fn put_blob(&mut self, request: &Request) -> Response {
        if !request.query.contains_key("_state") {
            return Response::error(404, "BLOB_UPLOAD_UNKNOWN");
        }
        let digest = digest(&request.body);
        if request.query.get("digest") != Some(&digest) {
            return Response::error(400, "DIGEST_INVALID");
        }
        self.blobs.insert(digest, request.body.clone());
        Response::new(201)
    }

    fn tags(&self, request: &Request) -> Response {
        if self.tags.is_empty() {
            return Response::error(404, "NAME_UNKNOWN");
        }
        let asked_count = request.query.get("n").and_then(|count| count.parse().ok());
        let count = asked_count.unwrap_or(DEFAULT_TAGS_PER_PAGE).min(MAX_TAGS_PER_PAGE);
        let last_seen = self.tags.iter().position(|tag| Some(tag) == request.query.get("last"));
        let rest = &self.tags[last_seen.map_or(0, |index| index + 1)..];
        let page = &rest[..count.min(rest.len())];

        let mut response = Response::new(200).body(json!({ "tags": page }).to_string());
        if page.len() < rest.len()
            && let Some(last) = page.last()
        {
            let link = format!(r#"<{}?last={last}&n={count}>; rel="next""#, request.path);
            response = response.header("link", link);
        }
        response
    }
}

/// Returns the 401 that tells a client where to get a token.
fn challenge(request: &Request, name: &str) -> Response {
    let host = request.header("host").unwrap_or_default();
    let header = format!(
        r#"Bearer realm="http://{host}/token",service="{host}",scope="repository:{name}:pull""#
    );
    Response::error(401, "UNAUTHORIZED").header("www-authenticate", header)
}

fn repository_of(request: &Request) -> &str {
    let path = request.path.trim_start_matches("/v2/").trim_start_matches("/signed/");
    for separator in ["/blobs/", "/manifests/", "/tags/"] {
        if let Some((name, _)) = path.split_once(separator) {
            return name;
        }
    }
    ""
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}
