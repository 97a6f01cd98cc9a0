//! Challenges, and the tokens that answer them.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use dpk::{Error, ErrorKind};
use http::header::WWW_AUTHENTICATE;
use http::{HeaderMap, HeaderValue, Method};
use url::{Url, form_urlencoded};

use super::Client;
use super::auth::{Access, Grant, Scope};
use super::credentials::Secret;
use super::exchange::{Call, host_error};
use super::retry::Attempt;
use crate::transport::Transport;
use crate::web::Failure;

const MAX_TOKEN_BODY: usize = 64 << 10;
/// What the distribution specification assumes of a token that states no lifetime, as GHCR's.
const DEFAULT_SECONDS: u64 = 60;
const MAX_SECONDS: u64 = 3600;

#[derive(PartialEq)]
pub(super) enum Challenge {
    Basic,
    Bearer(TokenService),
}

#[derive(Clone, PartialEq)]
pub(super) struct TokenService {
    realm: Url,
    name: Option<String>,
}

#[derive(serde::Deserialize)]
struct Issued {
    token: Option<String>,
    access_token: Option<String>,
    #[serde(default)]
    expires_in: serde_json::Value,
}

impl Challenge {
    /// The best of those in `headers`: a token is safer to repeat than a password.
    pub(super) fn of(headers: &HeaderMap) -> Option<Self> {
        let values = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|it| it.to_str().ok());
        let offered = values.flat_map(http_auth::ChallengeParser::new).flatten();
        let known = offered.filter_map(|challenge| {
            let param = |name: &str| {
                let found = challenge.params.iter().find(|(it, _)| it.eq_ignore_ascii_case(name));
                found.map(|(_, value)| value.to_unescaped())
            };
            match &*challenge.scheme.to_ascii_lowercase() {
                "basic" => Some(Self::Basic),
                "bearer" => {
                    let realm = param("realm")?.parse().ok()?;
                    Some(Self::Bearer(TokenService { realm, name: param("service") }))
                }
                _ => None,
            }
        });
        known.min_by_key(|challenge| *challenge == Self::Basic)
    }
}

impl<T: Transport> Client<T> {
    pub(super) fn secret(&self, scope: Scope) -> Option<&Secret> {
        let credentials = (scope.access != Access::Anonymous).then(|| self.credentials())?;
        credentials.as_ref().ok().map(|it| &it.0)
    }

    pub(super) async fn answer(&self, scope: Scope, challenge: Challenge) -> Attempt<Grant> {
        match challenge {
            Challenge::Basic => {
                Ok(self.secret(scope).and_then(basic).map_or(Grant::Bare, Grant::Basic))
            }
            Challenge::Bearer(service) => self.fetch_token(scope, service).await,
        }
    }

    async fn fetch_token(&self, scope: Scope, service: TokenService) -> Attempt<Grant> {
        let call = self.token_call(scope, &service)?;
        let asked = self.transport.now();
        let mut reply = self.exchange(&call, self.secret(scope).and_then(basic).as_ref()).await?;
        match reply.status.as_u16() {
            200 => {}
            401 | 403 | 404 => return Err(self.denied(&reply).into()),
            _ => return Err(self.failure(&reply)),
        }
        // A parser's message might quote the token.
        let issued = serde_json::from_slice(&self.body(&mut reply, MAX_TOKEN_BODY).await?).ok();
        let token = issued.and_then(|Issued { token, access_token, expires_in }| {
            let token = [token, access_token].into_iter().flatten().find(|it| !it.is_empty())?;
            Some((sensitive(format!("Bearer {token}"))?, expires_in.as_f64().map(|it| it as u64)))
        });
        let (header, seconds) = token
            .ok_or_else(|| Failure::temporary(host_error(&call.url, "it sent no usable token")))?;
        let lifetime = Duration::from_secs(seconds.unwrap_or(DEFAULT_SECONDS).min(MAX_SECONDS));
        Ok(Grant::Token { header, renew_at: asked + lifetime * 3 / 4, service })
    }

    fn token_call(
        &self,
        scope: Scope,
        TokenService { realm, name }: &TokenService,
    ) -> Attempt<Call> {
        let address = self.address();
        let secret = self.secret(scope);
        if !address.may_lead_to(realm) || (secret.is_some() && !address.may_log_in_at(realm)) {
            let host = address.host();
            let realm = realm.origin().ascii_serialization();
            let message = format_args!("{host} asks for a login at {realm}, which is not trusted");
            return Err(Error::new(ErrorKind::Denied, message).into());
        }
        let actions = if scope.access == Access::Push { "pull,push" } else { "pull" };
        let wanted = format!("repository:{}:{actions}", address.repository(scope.package));
        let fields = name.iter().map(|name| ("service", &**name)).chain([("scope", &*wanted)]);

        let mut url = realm.clone();
        let Some(Secret::RefreshToken(token)) = secret else {
            url.query_pairs_mut().extend_pairs(fields);
            return Ok(Call::new(Method::GET, url));
        };
        let login =
            [("grant_type", "refresh_token"), ("client_id", "dpk"), ("refresh_token", token)];
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields.chain(login))
            .finish();
        Ok(Call::new(Method::POST, url).bytes("application/x-www-form-urlencoded", form.into()))
    }
}

fn basic(secret: &Secret) -> Option<HeaderValue> {
    let Secret::Password { user, password } = secret else { return None };
    sensitive(format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
}

/// A value that `Debug` hides and HTTP/2 keeps out of its tables.
fn sensitive(text: String) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}
