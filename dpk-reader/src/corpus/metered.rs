use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};

use dpk::store::{Package, Reference, Store};
use dpk::{Blob, Bytes, Error, ErrorKind, Result};

/// A store that may be called only so many times, if it has a budget. Clones draw on the same one.
#[derive(Debug)]
pub(super) struct Metered<S> {
    store: Arc<S>,
    budget: Option<Arc<Budget>>,
}

#[derive(Debug)]
struct Budget {
    requests: usize,
    used: AtomicUsize,
}

impl<S> Metered<S> {
    pub(super) fn new(store: Arc<S>) -> Self {
        Self { store, budget: None }
    }

    pub(super) fn with_budget(&self, requests: usize) -> Self {
        Self { budget: Some(Arc::new(Budget { requests, used: 0.into() })), ..self.clone() }
    }

    /// Returns another store, made from this one, that draws on the same budget.
    pub(super) fn map_store<T>(&self, map: impl FnOnce(Arc<S>) -> T) -> Metered<T> {
        Metered { store: Arc::new(map(self.store.clone())), budget: self.budget.clone() }
    }

    pub(super) fn unmetered(&self) -> &S {
        &self.store
    }

    pub(super) fn has_budget(&self) -> bool {
        self.budget.is_some()
    }

    fn charge(&self) -> Result<&S> {
        match self.budget.as_deref() {
            Some(Budget { requests, used })
                if used.fetch_add(1, Ordering::Relaxed) >= *requests =>
            {
                let message = format_args!("the budget of {requests} requests is used up");
                Err(Error::new(ErrorKind::Budget, message))
            }
            _ => Ok(&self.store),
        }
    }
}

impl<S: Store> Store for Metered<S> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        let store = self.charge()?;
        store.manifest(package, reference).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        let store = self.charge()?;
        store.read(package, blob, range).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        let store = self.charge()?;
        store.tags(package).await
    }

    fn distrust(&self, package: Package, blob: Blob) {
        self.store.distrust(package, blob);
    }
}

impl<S> Clone for Metered<S> {
    fn clone(&self) -> Self {
        Self { store: self.store.clone(), budget: self.budget.clone() }
    }
}
