//! Which writes there is a budget for.

use std::collections::HashMap;
use std::time::Duration;

use crate::PublicKey;

const WINDOW_SECONDS: u64 = 60;

/// How many new revisions a directory takes in each fixed minute. Whatever the others do, a key that it
/// remembers can always write once in each.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Budgets {
    /// Of one key. The default is 120.
    pub per_identity: u32,
    /// First ones of keys that it does not remember. The default is 600.
    pub new_identities: u32,
    /// Of all keys together, beyond those. The default is 600.
    pub shared: u32,
    /// The least time between two of one key. The default is none.
    pub spacing: Duration,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { per_identity: 120, new_identities: 600, shared: 600, spacing: Duration::ZERO }
    }
}

pub(crate) struct Admission {
    budgets: Budgets,
    window: u64,
    /// What is left in this window.
    left: Budgets,
    /// Only enrolled keys get this far, and so there are 4,096 at most.
    writers: HashMap<PublicKey, Writer>,
}

#[derive(Default)]
struct Writer {
    writes: u32,
    has_renewed: bool,
    last: Option<Duration>,
}

impl Admission {
    pub(crate) fn new(budgets: Budgets) -> Self {
        Self { budgets, window: 0, left: budgets, writers: HashMap::new() }
    }

    /// `now` is by a monotonic clock. A refusal costs nothing.
    pub(crate) fn admit(&mut self, key: PublicKey, is_known: bool, now: Duration) -> bool {
        if self.window != now.as_secs() / WINDOW_SECONDS {
            (self.window, self.left) = (now.as_secs() / WINDOW_SECONDS, self.budgets);
            self.writers
                .values_mut()
                .for_each(|it| *it = Writer { last: it.last, ..Writer::default() });
        }
        let writer = self.writers.entry(key).or_default();
        if writer.writes >= self.budgets.per_identity
            || writer.last.is_some_and(|last| now.saturating_sub(last) < self.budgets.spacing)
        {
            return false;
        }
        if !is_known || writer.has_renewed {
            let pool = if is_known { &mut self.left.shared } else { &mut self.left.new_identities };
            let Some(left) = pool.checked_sub(1) else { return false };
            *pool = left;
        }
        *writer = Writer {
            writes: writer.writes + 1,
            has_renewed: writer.has_renewed || is_known,
            last: Some(now),
        };
        true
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
            // Past its own limit, which leaves the last of the shared pool to another.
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
