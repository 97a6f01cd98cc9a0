//! The public routes: health, and reading, writing and deleting a record.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use serde_json::json;

use super::metrics::Metrics;
use super::permits::Permits;
use super::reply::Reply;
use crate::admission::Admission;
use crate::error::malformed;
use crate::http::Request;
use crate::{Budgets, Envelope, Error, ErrorKind, Mutation, PublicKey, RecordStore, Result};

pub(super) struct Routes {
    store: Box<dyn RecordStore>,
    allowed: BTreeSet<PublicKey>,
    admission: Mutex<Admission>,
    started: Instant,
    workers: Permits,
    pub(super) metrics: Arc<Metrics>,
    on_failure: Box<dyn Fn(&Error) + Send + Sync>,
    /// Set while the store fails, so that a failure is reported once, however many calls meet it.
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
        let metrics = Arc::new(Metrics::new(store.gauges()));
        Self {
            store,
            allowed,
            admission: Mutex::new(Admission::new(budgets)),
            started: Instant::now(),
            workers: Permits::new(workers),
            metrics,
            on_failure,
            is_failing: AtomicBool::new(false),
        }
    }

    pub(super) fn answer(&self, request: &Request) -> Reply {
        let reply = self.route(request).unwrap_or_else(|error| Reply::refusal(&error));
        self.metrics.count_response(reply.status);
        reply
    }

    /// Makes one pass over expired leases. It takes no worker's permit, so requests cannot starve
    /// it.
    pub(super) fn collect_expired(&self) {
        let outcome = self.store.collect_expired();
        self.report_failure(&outcome);
        if outcome.is_err() {
            self.metrics.collection_failures.fetch_add(1, Relaxed);
        }
    }

    fn route(&self, request: &Request) -> Result<Reply> {
        let wrong_method = || Ok(Reply::error(405, "that method is not for this path"));
        if let Some(key) = request.path().strip_prefix("/v1/records/") {
            return match request.method() {
                "GET" => self.get_record(key.parse()?),
                "DELETE" => self.delete_record(key.parse()?, request.body()),
                _ => wrong_method(),
            };
        }
        match (request.method(), request.path()) {
            ("GET", "/v1/health") => Ok(Reply::ok(json!({"ok": true}))),
            ("PUT", "/v1/records") => self.put_record(request.body()),
            ("HEAD", _) | (_, "/v1/health" | "/v1/records") => wrong_method(),
            _ => Err(ErrorKind::NotFound.because("there is no such path")),
        }
    }

    fn get_record(&self, key: PublicKey) -> Result<Reply> {
        let envelope = self.use_store(&key, || self.store.get(&key))?;
        Ok(Reply::ok(json!(envelope)))
    }

    fn put_record(&self, body: &[u8]) -> Result<Reply> {
        self.apply(&Mutation::Record(parse_envelope(body)?))?;
        Ok(Reply::ok(json!({"stored": true})))
    }

    fn delete_record(&self, key: PublicKey, body: &[u8]) -> Result<Reply> {
        self.check_enrolled(&key)?;
        let envelope = parse_envelope(body)?;
        if envelope.key() != key {
            return Err(ErrorKind::Forged.because("the delete is of another key than the path"));
        }
        self.apply(&Mutation::Delete(envelope))?;
        Ok(Reply::ok(json!({"deleted": true})))
    }

    fn apply(&self, mutation: &Mutation) -> Result<()> {
        // The key that the envelope claims is enough to refuse a stranger cheaply. The store checks
        // the signature before it calls `admit`.
        let key = mutation.envelope().key();
        let mut admit = |is_known| {
            let mut admission = self.admission.lock().unwrap_or_else(PoisonError::into_inner);
            admission.admit(key, is_known, self.started.elapsed())
        };
        self.use_store(&key, || self.store.apply_admitted(mutation, &mut admit))?;
        Ok(())
    }

    fn check_enrolled(&self, key: &PublicKey) -> Result<()> {
        if !self.allowed.contains(key) {
            return Err(ErrorKind::NotEnrolled.because(format_args!("{key} is not enrolled")));
        }
        Ok(())
    }

    /// Runs `work` if `key` is enrolled and a worker is free.
    fn use_store<T>(&self, key: &PublicKey, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_enrolled(key)?;
        let Some(_permit) = self.workers.try_acquire() else {
            return Err(ErrorKind::Busy.because("no worker is free"));
        };
        let outcome = work();
        self.report_failure(&outcome);
        outcome
    }

    /// Calls `on_failure` if `outcome` is the first internal error since the last success.
    fn report_failure<T>(&self, outcome: &Result<T>) {
        match outcome {
            Ok(_) => self.is_failing.store(false, Relaxed),
            Err(error) if error.kind().status() == 500 => {
                let was_failing = self.is_failing.swap(true, Relaxed);
                if !was_failing {
                    (self.on_failure)(error);
                }
            }
            Err(_) => {}
        }
    }
}

fn parse_envelope(body: &[u8]) -> Result<Envelope> {
    serde_json::from_slice(body)
        .map_err(|error| malformed(error).context("the body is no envelope"))
}
