//! Rate limits for writes.

use std::collections::HashMap;
use std::time::Duration;

use crate::PublicKey;

const WINDOW_SECONDS: u64 = 60;

/// How many new revisions a directory accepts in each fixed minute.
///
/// Whatever other keys do, a key that the directory already knows can always write once a minute.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Budgets {
    /// The most writes by one key. The default is 120.
    pub per_identity: u32,
    /// The most first writes by keys that the directory does not know yet. The default is 600.
    pub new_identities: u32,
    /// The most writes by all known keys together, beyond the one that each is guaranteed. The
    /// default is 600.
    pub shared: u32,
    /// The least time between two writes by one key. The default is zero.
    pub spacing: Duration,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { per_identity: 120, new_identities: 600, shared: 600, spacing: Duration::ZERO }
    }
}

/// Counts writes against the [`Budgets`].
pub(crate) struct Admission {
    budgets: Budgets,
    /// The number of the minute that is being counted.
    window: u64,
    new_identities_left: u32,
    shared_left: u32,
    /// Only enrolled keys get this far, so the map has at most 4,096 entries.
    usage: HashMap<PublicKey, Usage>,
}

/// What one key has used of its budget.
#[derive(Default)]
struct Usage {
    writes_in_window: u32,
    has_used_guaranteed_write: bool,
    last_write: Option<Duration>,
}

impl Admission {
    pub(crate) fn new(budgets: Budgets) -> Self {
        Self {
            budgets,
            window: 0,
            new_identities_left: budgets.new_identities,
            shared_left: budgets.shared,
            usage: HashMap::new(),
        }
    }

    /// Returns whether `key` may write, and charges the write if so. A refusal costs nothing.
    ///
    /// `now` must come from a monotonic clock.
    pub(crate) fn admit(&mut self, key: PublicKey, is_known: bool, now: Duration) -> bool {
        let window = now.as_secs() / WINDOW_SECONDS;
        if window != self.window {
            self.start_window(window);
        }

        let usage = self.usage.entry(key).or_default();
        let is_too_soon =
            usage.last_write.is_some_and(|last| now.saturating_sub(last) < self.budgets.spacing);
        if is_too_soon || usage.writes_in_window >= self.budgets.per_identity {
            return false;
        }

        if is_known && !usage.has_used_guaranteed_write {
            usage.has_used_guaranteed_write = true;
        } else {
            let left = if is_known { &mut self.shared_left } else { &mut self.new_identities_left };
            if *left == 0 {
                return false;
            }
            *left -= 1;
        }
        usage.writes_in_window += 1;
        usage.last_write = Some(now);
        true
    }

    fn start_window(&mut self, window: u64) {
        self.window = window;
        self.new_identities_left = self.budgets.new_identities;
        self.shared_left = self.budgets.shared;
        for usage in self.usage.values_mut() {
            usage.writes_in_window = 0;
            usage.has_used_guaranteed_write = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pool_is_charged_alone_and_refills_with_the_minute() {
        let [a, b, c] = [1, 2, 3].map(|seed| crate::SecretKey::from_seed([seed; 32]).public());
        let mut admission = Admission::new(Budgets {
            per_identity: 4,
            new_identities: 2,
            shared: 3,
            spacing: Duration::from_secs(2),
        });
        let tries = [
            (a, false, 0, true),
            (a, true, 1, false),
            (b, false, 1, true),
            (c, false, 1, false),
            (a, true, 2, true),
            (a, true, 4, true),
            (a, true, 6, true),
            // This key is past its own limit, which leaves the last of the shared pool to another.
            (a, true, 8, false),
            (b, true, 8, true),
            (b, true, 10, true),
            (b, true, 12, false),
            (c, true, 59, true),
            (c, true, 60, false),
            (c, true, 61, true),
            (c, true, 63, true),
        ];
        for (key, is_known, second, is_admitted) in tries {
            assert_eq!(
                admission.admit(key, is_known, Duration::from_secs(second)),
                is_admitted,
                "{key} at {second}"
            );
        }
    }
}
