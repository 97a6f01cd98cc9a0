//! Which failures are worth another attempt, and how long to wait before it.

use std::sync::{MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use dpk::{Error, ErrorKind, Result};
use http::header::RETRY_AFTER;

use super::auth::{Access, Scope};
use super::exchange::Reply;
use super::{Client, Notice};
use crate::transport::Transport;

const MAX_FAILURES: u32 = 6;
const FIRST_WAIT: Duration = Duration::from_millis(200);
const MAX_WAIT: Duration = Duration::from_secs(30);
/// GHCR counts pushes by the minute, and a lost write may waste an hour of work.
const WRITE_PATIENCE: u32 = 10;

pub(super) type Attempt<T> = Result<T, Failure>;

pub(super) struct Failure {
    pub(super) error: Error,
    outlook: Outlook,
    retry_after: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq)]
enum Outlook {
    Final,
    Passing,
    RateLimited,
}

impl Failure {
    pub(super) fn passing(error: Error) -> Self {
        Self { outlook: Outlook::Passing, ..error.into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, outlook: Outlook::Final, retry_after: None }
    }
}

/// What all requests of a store share: a 429 to one is meant for all.
pub(super) struct Pace {
    paused_until: SystemTime,
    jitter: fastrand::Rng,
}

impl Pace {
    pub(super) fn new(now: SystemTime) -> Self {
        let seed = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        Self { paused_until: SystemTime::UNIX_EPOCH, jitter: fastrand::Rng::with_seed(seed as u64) }
    }
}

/// The failures of one operation so far.
pub(super) struct Retries {
    patience: Duration,
    first_failure: Option<SystemTime>,
    /// A clock may stand still or go back, but this only grows.
    waited: Duration,
    attempts: u32,
    failures: u32,
}

impl<T: Transport> Client<T> {
    /// Makes attempts until one succeeds or there is no hope left.
    pub(super) async fn retry<R, F: Future<Output = Attempt<R>>>(
        &self,
        scope: Scope,
        mut attempt: impl FnMut() -> F,
    ) -> Result<R> {
        let mut retries = self.retries(scope);
        loop {
            match self.in_turn(attempt()).await {
                Ok(result) => return Ok(result),
                Err(failure) => self.wait_after(failure, &mut retries).await?,
            }
        }
    }

    pub(super) fn retries(&self, scope: Scope) -> Retries {
        let factor = if scope.access == Access::Push { WRITE_PATIENCE } else { 1 };
        Retries {
            patience: self.settings.retry_for.saturating_mul(factor),
            first_failure: None,
            waited: Duration::ZERO,
            attempts: 0,
            failures: 0,
        }
    }

    /// Runs `attempt`, whose requests follow one another, once there is room for one more.
    pub(super) async fn in_turn<R>(&self, attempt: impl Future<Output = R>) -> R {
        let _room = self.requests.acquire().await;
        let pause = self.pace().paused_until.duration_since(self.transport.now());
        if let Ok(pause) = pause {
            self.transport.sleep(pause.min(self.settings.retry_for)).await;
        }
        attempt.await
    }

    /// Waits until the next attempt is due, or gives up with the failure's error.
    pub(super) async fn wait_after(&self, failure: Failure, retries: &mut Retries) -> Result<()> {
        let Failure { error, outlook, retry_after } = failure;
        if outlook == Outlook::Final {
            return Err(error);
        }
        let now = self.transport.now();
        let backoff =
            FIRST_WAIT.saturating_mul(2u32.saturating_pow(retries.attempts)).min(MAX_WAIT);
        let jitter = backoff.mul_f64(self.pace().jitter.f64() / 2.0);
        let wait = retry_after.unwrap_or_default().max(backoff / 2).saturating_add(jitter);
        retries.attempts += 1;
        retries.failures += u32::from(outlook == Outlook::Passing);

        let spent = now.duration_since(*retries.first_failure.get_or_insert(now));
        let spent = spent.unwrap_or_default().max(retries.waited);
        if retries.failures >= MAX_FAILURES || spent.saturating_add(wait) > retries.patience {
            let end = match (retry_after.filter(|wait| !wait.is_zero()), retries.attempts) {
                (Some(wait), _) => format!(", and asks for a wait of {} s", wait.as_secs()),
                (None, 1) => String::new(),
                (None, attempts) => format!(" (tried {attempts} times)"),
            };
            return Err(Error::new(error.kind(), format_args!("{error}{end}")));
        }
        if outlook == Outlook::RateLimited {
            self.pause(now, wait - jitter);
        }
        retries.waited += wait;
        self.transport.sleep(wait).await;
        Ok(())
    }

    fn pause(&self, now: SystemTime, wait: Duration) {
        let mut pace = self.pace();
        let was_running = pace.paused_until <= now;
        pace.paused_until = pace.paused_until.max(now.checked_add(wait).unwrap_or(now));
        drop(pace);
        if was_running && wait >= Duration::from_secs(1) {
            (self.settings.on_notice)(&Notice::RateLimited(wait));
        }
    }

    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a status that the operation did not expect means.
    pub(super) fn failure(&self, reply: &Reply<T::Body>) -> Failure {
        let Reply { url, status, code, .. } = reply;
        let (kind, outlook) = match (status.as_u16(), code.as_deref()) {
            (429, _) | (_, Some("TOOMANYREQUESTS")) => (ErrorKind::Io, Outlook::RateLimited),
            (401 | 403, _) if self.address().owns(url) => return self.denied(reply).into(),
            // Another host knows us only by a signed URL, which the next attempt renews.
            (401 | 403 | 408 | 500 | 502..=504 | 520.., _) => (ErrorKind::Io, Outlook::Passing),
            (_, Some("BLOB_UPLOAD_UNKNOWN" | "BLOB_UPLOAD_INVALID")) => {
                (ErrorKind::Io, Outlook::Passing)
            }
            (404, _) => (ErrorKind::NotFound, Outlook::Final),
            (413, _) => (ErrorKind::Limit, Outlook::Final),
            (416, _) | (_, Some("DIGEST_INVALID")) => (ErrorKind::Corrupt, Outlook::Final),
            _ => (ErrorKind::Io, Outlook::Final),
        };
        let retry_after = reply.header(RETRY_AFTER).and_then(|text| self.parse_wait(text));
        Failure { error: Error::new(kind, answered(reply)), outlook, retry_after }
    }

    fn parse_wait(&self, text: &str) -> Option<Duration> {
        text.parse().map(Duration::from_secs).ok().or_else(|| {
            let time = httpdate::parse_http_date(text).ok()?;
            Some(time.duration_since(self.transport.now()).unwrap_or_default())
        })
    }
}

/// `ghcr.io answered 403 Forbidden (DENIED)`.
pub(super) fn answered<B>(Reply { url, status, code, .. }: &Reply<B>) -> String {
    let code = code.as_ref().map(|code| format!(" ({code})")).unwrap_or_default();
    format!("{} answered {status}{code}", url.authority())
}
