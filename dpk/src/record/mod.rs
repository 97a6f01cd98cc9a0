//! The records of each dataset.

mod evidence;
mod flags;
mod source_set;

pub use evidence::{Basis, Confidence, Evidence};
pub use flags::{FeedFlags, KeyFlags};
pub use source_set::{SourceBit, SourceSet};
