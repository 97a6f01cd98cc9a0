//! A dump that has been written, and is not in a store yet.

use dpk::dump::DumpKind;
use dpk::source::SourceId;

use super::gzip::GzipFile;

pub(super) struct DumpFile {
    pub(super) kind: DumpKind,
    /// The source whose names it has, if it has those of only one.
    pub(super) source: Option<SourceId>,
    pub(super) gzip: GzipFile,
}
