//! The `/metrics` route.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::json;

use super::reply::Reply;
use crate::Gauges;
use crate::http::Request;

/// The server's counters. They hold no key and no address, and reading them does not lock the
/// store.
pub(super) struct Metrics {
    store: Arc<Gauges>,
    /// The number of responses with each status.
    responses: Mutex<BTreeMap<u16, u64>>,
    pub(super) collection_failures: AtomicU64,
}

impl Metrics {
    pub(super) fn new(store: Arc<Gauges>) -> Self {
        Self { store, responses: Mutex::default(), collection_failures: 0.into() }
    }

    pub(super) fn count_response(&self, status: u16) {
        let mut responses = self.responses.lock().unwrap_or_else(PoisonError::into_inner);
        *responses.entry(status).or_default() += 1;
    }

    pub(super) fn answer(&self, request: &Request) -> Reply {
        if request.method() != "GET" || request.path() != "/metrics" {
            return Reply::error(404, "there is only GET /metrics");
        }
        let responses = self.responses.lock().unwrap_or_else(PoisonError::into_inner);
        Reply::ok(json!({
            "store": self.store.state(),
            "identities": self.store.identities(),
            "records": self.store.records(),
            "retired": self.store.retired(),
            "collection_failures": self.collection_failures.load(Relaxed),
            "responses": *responses,
        }))
    }
}
