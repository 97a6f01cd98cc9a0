use std::time::{Duration, UNIX_EPOCH};

use rustix::time::{ClockId, clock_gettime};

use crate::error::storage;
use crate::{ErrorKind, Result};

/// The time, by two clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// In Unix seconds. It may jump either way.
    pub wall: u64,
    /// The same until the machine starts again.
    pub boot: u128,
    /// Since then, sleep included. It never jumps.
    pub continuous: Duration,
}

/// Tells the time. A function that gives a [`Time`] is one.
pub trait Clock: Send + Sync + 'static {
    /// The time now.
    fn now(&self) -> Time;
}

impl<F: Fn() -> Time + Send + Sync + 'static> Clock for F {
    fn now(&self) -> Time {
        self()
    }
}

/// The machine's own.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock {
    boot: u128,
}

impl SystemClock {
    /// Learns which boot this is. Only Linux tells; elsewhere each process counts as one, which ends leases
    /// early and never late.
    ///
    /// # Errors
    ///
    /// [`Storage`](ErrorKind::Storage) if that cannot be read.
    pub fn new() -> Result<Self> {
        const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";
        if !cfg!(target_os = "linux") {
            return Ok(Self { boot: u128::from_le_bytes(crate::key::random()?) });
        }
        let id =
            std::fs::read_to_string(BOOT_ID).map_err(|error| storage(error).context(BOOT_ID))?;
        Ok(Self {
            boot: u128::from_str_radix(&id.trim().replace('-', ""), 16)
                .map_err(|error| storage(error).context(BOOT_ID))?,
        })
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Time {
        #[cfg(target_os = "linux")]
        let id = ClockId::Boottime;
        #[cfg(not(target_os = "linux"))]
        let id = ClockId::Monotonic;
        let continuous = clock_gettime(id).try_into().unwrap_or_default();
        Time {
            wall: UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            boot: self.boot,
            continuous,
        }
    }
}

/// The time, unless its wall clock is below `floor`, which otherwise rises to it.
pub(crate) fn not_before(clock: &dyn Clock, floor: &mut u64) -> Result<Time> {
    let now = clock.now();
    if now.wall < *floor {
        let behind = *floor - now.wall;
        return Err(ErrorKind::ClockBehind
            .because(format_args!("the clock is {behind} s behind a time that it has shown")));
    }
    *floor = now.wall;
    Ok(now)
}
