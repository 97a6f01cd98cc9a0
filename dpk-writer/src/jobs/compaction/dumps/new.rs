//! The new domains of one day, as a table.

use alloc::format;
use alloc::vec::Vec;

use dpk::dump::DumpKind;
use dpk::record::{KeyFlags, Row};
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Dataset, Day, Result};
use dpk_reader::blocking::wait;
use dpk_reader::{Corpus, Inclusion};

use super::File;
use super::gzip::GzipLines;
use crate::{Sorter, Workspace};

const HEADER: &[u8] = b"domain\tfirst_seen\tfirst_seen_precision\tbasis\tsources\tflags";
/// The feed has one second's rows by key and not by name, so they are sorted again: as rows that are
/// nothing but a key.
const ORDERED_AS: Dataset = Dataset::RevPairs;

pub(super) fn of_day(corpus: &Corpus<impl Store>, day: Day, workspace: &Workspace) -> Result<File> {
    let query = corpus.new_domains().since(day.start()).until(day.span().end());
    let mut rows = query.suspect(Inclusion::Include).rows()?;
    let mut lines = Sorter::new(ORDERED_AS, workspace);
    while let Some(row) = wait(rows.next())? {
        let name = &row.name;
        let time = row.first_seen;
        let bases = Vec::from_iter(row.bases.iter().map(|basis| basis.as_str())).join(",");
        let sources = Vec::from_iter(row.sources.iter().map(SourceId::as_str)).join(",");
        let flags = Vec::from_iter(row.flag_names()).join(",");
        let second = time.span().start().seconds() - day.start().seconds();
        let key =
            format!("{second:05}{name}\t{time}\t{}\t{bases}\t{sources}\t{flags}", time.precision());
        lines.push(Row::new(ORDERED_AS, key.as_bytes(), KeyFlags::EXACT, &[])?)?;
    }
    let mut file = GzipLines::new(workspace)?;
    file.push(HEADER)?;
    lines.try_for_each(|row| file.push(&row.key()[5..]))?;
    file.finish(DumpKind::New, None)
}
