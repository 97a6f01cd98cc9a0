use alloc::vec::Vec;
use std::thread;

use dpk::Result;

/// Does each of `shares` on a thread of its own, and gives the results in order.
pub(super) fn each<T: Send, R: Send>(
    shares: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut shares = Vec::from_iter(shares);
    let work = &work;
    let Some(own) = shares.pop() else { return Ok(Vec::new()) };
    thread::scope(|scope| {
        let others = Vec::from_iter(shares.into_iter().map(|it| scope.spawn(move || work(it))));
        let last = work(own);
        let others = others
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        others.chain([last]).collect()
    })
}
