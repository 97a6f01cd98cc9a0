//! The clocks that leases are measured by.

use std::time::{Duration, UNIX_EPOCH};

use rustix::time::{ClockId, clock_gettime};

use crate::error::storage;
use crate::{ErrorKind, Result};

/// One moment, as read from both the wall clock and the machine's continuous clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// The wall clock, in Unix seconds. It may jump in either direction.
    pub wall: u64,
    /// An id that stays the same until the machine restarts.
    pub boot: u128,
    /// The time since the machine started, including sleep. It never jumps.
    pub continuous: Duration,
}

/// A source of the time. Any function that returns a [`Time`] is a clock.
pub trait Clock: Send + Sync + 'static {
    /// Returns the current time.
    fn now(&self) -> Time;
}

impl<F: Fn() -> Time + Send + Sync + 'static> Clock for F {
    fn now(&self) -> Time {
        self()
    }
}

/// The machine's own clock.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock {
    boot: u128,
}

impl SystemClock {
    /// Creates the clock, reading the id of the current boot.
    ///
    /// Only Linux has such an id. Elsewhere each process counts as a boot of its own, which can end
    /// a lease early but never late.
    ///
    /// # Errors
    ///
    /// Fails with [`Storage`](ErrorKind::Storage) if the id cannot be read.
    pub fn new() -> Result<Self> {
        const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";
        if !cfg!(target_os = "linux") {
            return Ok(Self { boot: u128::from_le_bytes(crate::key::random()?) });
        }
        let id =
            std::fs::read_to_string(BOOT_ID).map_err(|error| storage(error).context(BOOT_ID))?;
        let hex_digits = id.trim().replace('-', "");
        let boot = u128::from_str_radix(&hex_digits, 16)
            .map_err(|error| storage(error).context(BOOT_ID))?;
        Ok(Self { boot })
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

/// Returns the current time, and raises `floor` to it. Fails if the wall clock is below `floor`.
pub(crate) fn now_not_before(clock: &dyn Clock, floor: &mut u64) -> Result<Time> {
    let now = clock.now();
    if now.wall < *floor {
        let behind = *floor - now.wall;
        return Err(ErrorKind::ClockBehind
            .because(format_args!("the clock is {behind} s behind a time that it has shown")));
    }
    *floor = now.wall;
    Ok(now)
}
