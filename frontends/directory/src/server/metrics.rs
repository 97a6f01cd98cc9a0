use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::json;

use super::listener::{Reply, Request};
use crate::Gauges;

/// Counts alone: no key and no address. Reading them takes no lock of the store's.
pub(super) struct Metrics {
    store: Arc<Gauges>,
    responses: Mutex<BTreeMap<u16, u64>>,
    pub(super) collection_failures: AtomicU64,
}

impl Metrics {
    pub(super) fn new(store: Arc<Gauges>) -> Self {
        Self { store, responses: Mutex::default(), collection_failures: 0.into() }
    }

    pub(super) fn count(&self, status: u16) {
        *self
            .responses
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(status)
            .or_default() += 1;
    }

    pub(super) fn answer(&self, request: &Request) -> Reply {
        if (&*request.method, &*request.path) != ("GET", "/metrics") {
            return (404, json!({"error": "there is only GET /metrics"}));
        }
        let Self { store, responses, collection_failures } = self;
        let metrics = json!({
            "store": store.state(), "identities": store.identities(), "records": store.records(), "retired": store.retired(),
            "collection_failures": collection_failures.load(Relaxed),
            "responses": *responses.lock().unwrap_or_else(PoisonError::into_inner),
        });
        (200, metrics)
    }
}
