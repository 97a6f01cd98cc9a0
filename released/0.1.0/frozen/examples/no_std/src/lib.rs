//! An example of reading a pack that is in flash or `include_bytes!`, with neither `std` nor an
//! executor. It needs an allocator.

#![no_std]

use core::pin::pin;
use core::task::{Context, Poll, Waker};

use dpk_reader::pack::{LocalPack, Pack};
use dpk_reader::{Cache, KeyRange, Name, Options, Result};

/// The names in one pack.
#[derive(Debug)]
pub struct Names(Pack<LocalPack>);

impl Names {
    /// Opens the pack whose files `idx` and `part.000`, ... hold these bytes, without copying them.
    pub fn open(idx: &'static [u8], parts: &[&'static [u8]]) -> Result<Self> {
        // The default cache is for a server. This one holds a few blocks.
        let options = Options::new().cache(Cache::new(256 << 10));
        wait(Pack::open(LocalPack::from_bytes(idx, parts.iter().copied()), options)).map(Self)
    }

    /// Whether the pack has `name`.
    pub fn contains(&self, name: &Name) -> Result<bool> {
        Ok(wait(self.0.get(name.key()))?.is_some())
    }

    /// Calls `visit` with each name below `domain`.
    pub fn subdomains(&self, domain: &Name, mut visit: impl FnMut(Name)) -> Result<()> {
        let mut scan = self.0.scan(KeyRange::below(domain));
        while let Some(row) = wait(scan.next())? {
            visit(row.name()?);
        }
        Ok(())
    }
}

/// Bytes in memory are never waited for, so nothing needs waking.
fn wait<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
    }
}
