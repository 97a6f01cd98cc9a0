//! The middle layer: what the jobs have in common.
//!
//! It sorts, keeps temporary files, uploads objects and commits roots. It builds on
//! [`portable`](crate::portable), and knows nothing of the jobs that use it.

pub(crate) mod pipeline;
pub(crate) mod publish;
pub(crate) mod segment;
pub(crate) mod sort;
pub(crate) mod workspace;
