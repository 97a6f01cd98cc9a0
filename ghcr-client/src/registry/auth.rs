//! What to send as `Authorization`, and what to try when the registry refuses it.

use std::sync::Arc;
use std::time::SystemTime;

use dpk::store::Package;
use dpk::{Error, ErrorKind};
use http::HeaderValue;

use super::Client;
use super::exchange::{Call, Reply};
use super::retry::Attempt;
use super::token::{Challenge, TokenService};
use crate::transport::Transport;

/// GHCR takes this token for any public package, which saves the two round trips of a challenge.
static GUEST: HeaderValue = HeaderValue::from_static("Bearer QQ==");
/// From the guest's token to none, to a real one, and to another if that has just lapsed.
const MAX_STEPS: usize = 3;

/// What a token is good for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scope {
    pub(super) package: Package,
    pub(super) access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Access {
    /// Reading as anyone could, whatever credentials there are.
    Anonymous,
    Pull,
    Push,
}

impl Scope {
    pub(super) fn pull(package: Package) -> Self {
        Self { package, access: Access::Pull }
    }

    pub(super) fn push(package: Package) -> Self {
        Self { package, access: Access::Push }
    }
}

/// How the requests of one scope present themselves now.
#[derive(Default)]
pub(super) enum Grant {
    /// The registry has refused nothing yet.
    #[default]
    Guest,
    Bare,
    Basic(HeaderValue),
    Token {
        header: HeaderValue,
        renew_at: SystemTime,
        service: TokenService,
    },
}

impl Grant {
    fn header(&self, scope: Scope) -> Option<&HeaderValue> {
        match self {
            // A guest is told that a private tag is absent, which a writer must not believe.
            Self::Guest => (scope.access != Access::Push).then_some(&GUEST),
            Self::Bare => None,
            Self::Basic(header) | Self::Token { header, .. } => Some(header),
        }
    }
}

/// The way from a grant that no longer works to the next.
enum Step {
    /// GHCR sends its challenge only to a request with no token at all.
    AskBare,
    Answer(Challenge),
}

impl<T: Transport> Client<T> {
    /// Sends `call`, logging in as the registry demands. Any other origin gets no credential.
    pub(super) async fn send(&self, scope: Scope, call: &Call) -> Attempt<Reply<T::Body>> {
        if !self.address().owns(&call.url) {
            return self.exchange(call, None).await;
        }
        let slot = self.grants.get(scope);
        let mut grant = Arc::clone(&*self.with_timeout(&call.url, slot.lock()).await?);
        let mut step = match &*grant {
            Grant::Token { renew_at, service, .. } if *renew_at <= self.transport.now() => {
                Some(Step::Answer(Challenge::Bearer(service.clone())))
            }
            _ => None,
        };
        let mut steps = 0;
        loop {
            if let Some(step) = step {
                // Of all who were refused together, the first takes the step for the rest.
                let mut current = self.with_timeout(&call.url, slot.lock()).await?;
                if Arc::ptr_eq(&current, &grant) {
                    *current = Arc::new(match step {
                        Step::AskBare => Grant::Bare,
                        Step::Answer(challenge) => self.answer(scope, challenge).await?,
                    });
                }
                grant = Arc::clone(&current);
                steps += 1;
            }
            let reply = self.exchange(call, grant.header(scope)).await?;
            step = self.step_after(scope, &grant, &reply).filter(|_| steps < MAX_STEPS);
            if step.is_none() {
                return Ok(reply);
            }
        }
    }

    fn step_after(&self, scope: Scope, grant: &Grant, reply: &Reply<T::Body>) -> Option<Step> {
        let can_log_in = || self.secret(scope).is_some();
        let is_guest = grant.header(scope) == Some(&GUEST);
        let challenge = Challenge::of(&reply.headers)
            .filter(|challenge| *challenge != Challenge::Basic || can_log_in());
        match (reply.status.as_u16(), grant, challenge) {
            (_, Grant::Basic(_), _) => None,
            (401, _, Some(challenge)) => Some(Step::Answer(challenge)),
            (401 | 403, Grant::Token { service, .. }, _) => {
                Some(Step::Answer(Challenge::Bearer(service.clone())))
            }
            (400 | 401 | 403, Grant::Guest, _) if is_guest => Some(Step::AskBare),
            (404, Grant::Guest, _) if is_guest && can_log_in() => Some(Step::AskBare),
            _ => None,
        }
    }

    pub(super) fn denied(&self, reply: &Reply<T::Body>) -> Error {
        let advice = match self.credentials() {
            Ok(_) => "the credentials are wrong, or do not allow this".into(),
            Err(why) => format!("the package is absent or needs credentials, and {why}"),
        };
        Error::new(ErrorKind::Denied, format_args!("{}: {advice}", reply.describe()))
    }
}
