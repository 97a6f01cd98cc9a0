//! A hook through which tests make disk writes fail.

use std::sync::Arc;
use std::{fmt, io};

/// Decides whether the next step that changes the disk fails. By default, none does.
#[derive(Clone, Default)]
pub(crate) struct Faults {
    hook: Option<Arc<dyn Fn() -> io::Result<()> + Send + Sync>>,
}

impl Faults {
    #[cfg(test)]
    pub(crate) fn new(hook: impl Fn() -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { hook: Some(Arc::new(hook)) }
    }

    /// Call this before each step that changes the disk, and take an error as that step's own.
    pub(crate) fn step(&self) -> io::Result<()> {
        match &self.hook {
            Some(hook) => hook(),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Faults")
    }
}
