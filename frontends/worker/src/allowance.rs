//! The subrequests of one invocation. Calls to the Cache API and to R2 count too.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use async_lock::Semaphore;
use dpk::{Error, ErrorKind, Result};
use dpk_api::http;
use dpk_reader::client::transport::{RequestBody, Transport, WorkerFetch};

/// The connections that a Worker may have open.
pub(crate) const MAX_AT_ONCE: usize = 6;

#[derive(Clone)]
pub(crate) struct Allowance(Rc<(Cell<usize>, Semaphore)>);

impl Allowance {
    pub(crate) fn new(subrequests: usize) -> Self {
        Self(Rc::new((subrequests.into(), Semaphore::new(MAX_AT_ONCE))))
    }

    pub(crate) fn left(&self) -> usize {
        self.0.0.get()
    }

    fn charge(&self) -> Result<()> {
        let left = self
            .left()
            .checked_sub(1)
            .ok_or_else(|| Error::new(ErrorKind::Budget, "the subrequests are used up"))?;
        self.0.0.set(left);
        Ok(())
    }

    /// Runs `work`, which has one connection open at a time, when its turn comes.
    pub(crate) async fn in_turn<T>(&self, work: impl Future<Output = T>) -> T {
        let _turn = self.0.1.acquire().await;
        work.await
    }

    /// Makes one subrequest to a binding.
    pub(crate) async fn spend<T>(
        &self,
        call: impl Future<Output = worker::Result<T>>,
    ) -> Result<T> {
        self.charge()?;
        self.in_turn(call).await.map_err(crate::failed)
    }
}

/// `fetch`, counted.
pub(crate) struct Counted(WorkerFetch, Allowance);

impl Counted {
    pub(crate) fn new(allowance: Allowance) -> Self {
        Self(WorkerFetch::default(), allowance)
    }
}

impl Transport for Counted {
    type Body = <WorkerFetch as Transport>::Body;

    async fn send(
        &self,
        request: http::Request<RequestBody>,
    ) -> Result<http::Response<Self::Body>> {
        self.1.charge()?;
        self.0.send(request).await
    }

    async fn sleep(&self, duration: Duration) {
        self.0.sleep(duration).await;
    }

    fn now(&self) -> SystemTime {
        self.0.now()
    }
}
