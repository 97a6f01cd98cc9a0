//! The thread that drives the sockets and timers of registries.
//!
//! The registry client would start one by itself, but only once. A process made by `fork` has none of its
//! parent's threads, and would wait for that one for ever.

use std::process;
use std::sync::{Mutex, PoisonError};

use dpk::Result;
use tokio::runtime::{Builder, Handle, Runtime};

/// The runtime, and the id of the process that started it. It is never dropped, since that would wait
/// for its thread.
static RUNTIME: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);

/// The runtime of this process.
pub(super) fn handle() -> Result<Handle> {
    let mut slot = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((owner, runtime)) = *slot
        && owner == process::id()
    {
        return Ok(runtime.handle().clone());
    }
    let runtime =
        Builder::new_multi_thread().worker_threads(1).thread_name("dpk-io").enable_all().build()?;
    let runtime: &Runtime = Box::leak(Box::new(runtime));
    *slot = Some((process::id(), runtime));
    Ok(runtime.handle().clone())
}
