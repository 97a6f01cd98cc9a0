//! Reading manifests.

use dpk::store::Reference;
use dpk::{Bytes, Digest, Error, ErrorKind, manifest};
use http::Method;
use http::header::ACCEPT;

use super::Client;
use super::auth::Scope;
use super::exchange::Request;
use super::retry::Attempt;
use crate::transport::Transport;

/// Every type that a tag may hold is accepted. A registry calls a tag absent if it holds another
/// type, and a writer would then overwrite it.
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";

impl<T: Transport> Client<T> {
    pub(super) async fn get_manifest(
        &self,
        scope: Scope,
        reference: &Reference,
    ) -> Attempt<Option<Bytes>> {
        let url = self.address().url(scope.package, format_args!("manifests/{reference}"));
        let request = Request::new(Method::GET, url).static_header(ACCEPT, MANIFEST_TYPES);
        let mut reply = self.follow(scope, request).await?;
        match reply.status.as_u16() {
            200 => {}
            404 => return Ok(None),
            _ => return Err(self.failure(&reply)),
        }
        let bytes = self.body(&mut reply, manifest::MAX_BYTES).await?;

        let found = Digest::of(&bytes);
        let stated = reply.header("docker-content-digest").and_then(|text| text.parse().ok());
        let asked = if let Reference::Digest(digest) = *reference { Some(digest) } else { None };
        if let Some(expected) = asked.into_iter().chain(stated).find(|&digest| digest != found) {
            let host = reply.url.authority();
            let message = format_args!("{host} sent a manifest that is {found}, not {expected}");
            return Err(Error::new(ErrorKind::Corrupt, message).into());
        }
        Ok(Some(bytes))
    }
}
