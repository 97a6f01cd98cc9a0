use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use serde_json::json;

use super::listener::{Permit, Reply, Request, refusal};
use super::metrics::Metrics;
use crate::admission::Admission;
use crate::error::malformed;
use crate::{Budgets, Envelope, Error, ErrorKind, Mutation, PublicKey, RecordStore, Result};

pub(super) struct Routes {
    store: Box<dyn RecordStore>,
    allowed: BTreeSet<PublicKey>,
    admission: Mutex<Admission>,
    started: Instant,
    free_workers: Arc<AtomicUsize>,
    pub(super) metrics: Arc<Metrics>,
    on_failure: Box<dyn Fn(&Error) + Send + Sync>,
    /// A failure is told once, however many calls meet it.
    is_failing: AtomicBool,
}

impl Routes {
    pub(super) fn new(
        store: Box<dyn RecordStore>,
        allowed: BTreeSet<PublicKey>,
        budgets: Budgets,
        workers: usize,
        on_failure: Box<dyn Fn(&Error) + Send + Sync>,
    ) -> Self {
        let admission = Admission::new(budgets).into();
        let metrics = Metrics::new(store.gauges()).into();
        let started = Instant::now();
        let free_workers = Arc::new(workers.into());
        Self {
            store,
            allowed,
            admission,
            started,
            free_workers,
            metrics,
            on_failure,
            is_failing: false.into(),
        }
    }

    pub(super) fn answer(&self, request: &Request) -> Reply {
        let reply = self.route(request).unwrap_or_else(|error| refusal(&error));
        self.metrics.count(reply.0);
        reply
    }

    /// One pass, which needs no worker.
    pub(super) fn collect(&self) {
        if self.watch(self.store.collect_expired()).is_err() {
            self.metrics.collection_failures.fetch_add(1, Relaxed);
        }
    }

    fn route(&self, Request { method, path, body }: &Request) -> Result<Reply> {
        let envelope = || {
            serde_json::from_slice::<Envelope>(body)
                .map_err(|error| malformed(error).context("the body is no envelope"))
        };
        let done = match (&**method, &**path, path.strip_prefix("/v1/records/")) {
            ("GET", "/v1/health", _) => json!({"ok": true}),
            ("PUT", "/v1/records", _) => {
                self.apply(&Mutation::Record(envelope()?)).map(|()| json!({"stored": true}))?
            }
            ("GET", _, Some(key)) => {
                let key = key.parse()?;
                json!(self.in_store(&key, || self.store.get(&key))?)
            }
            ("DELETE", _, Some(key)) => {
                let key = key.parse()?;
                self.check_enrolled(&key)?;
                let envelope = Some(envelope()?).filter(|it| it.key() == key);
                let envelope = envelope.ok_or_else(|| {
                    ErrorKind::Forged.because("the delete is of another key than the path")
                })?;
                self.apply(&Mutation::Delete(envelope)).map(|()| json!({"deleted": true}))?
            }
            ("HEAD", ..) | (_, "/v1/health" | "/v1/records", _) | (.., Some(_)) => {
                return Ok((405, json!({"error": "that method is not for this path"})));
            }
            _ => return Err(ErrorKind::NotFound.because("there is no such path")),
        };
        Ok((200, done))
    }

    fn apply(&self, mutation: &Mutation) -> Result<()> {
        // The hint can refuse a stranger cheaply. Only the signature, which the store checks, lets one in.
        let key = mutation.envelope().key();
        let admission = || self.admission.lock().unwrap_or_else(PoisonError::into_inner);
        let mut admit = |is_known| admission().admit(key, is_known, self.started.elapsed());
        self.in_store(&key, || self.store.apply_admitted(mutation, &mut admit)).map(drop)
    }

    fn check_enrolled(&self, key: &PublicKey) -> Result<()> {
        if self.allowed.contains(key) {
            Ok(())
        } else {
            Err(ErrorKind::NotEnrolled.because(format_args!("{key} is not enrolled")))
        }
    }

    fn in_store<T>(&self, key: &PublicKey, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_enrolled(key)?;
        let _worker = Permit::take(&self.free_workers)
            .ok_or_else(|| ErrorKind::Busy.because("no worker is free"))?;
        self.watch(work())
    }

    fn watch<T>(&self, outcome: Result<T>) -> Result<T> {
        match &outcome {
            Ok(_) => self.is_failing.store(false, Relaxed),
            Err(error) if error.kind().status() == 500 && !self.is_failing.swap(true, Relaxed) => {
                (self.on_failure)(error);
            }
            Err(_) => {}
        }
        outcome
    }
}
