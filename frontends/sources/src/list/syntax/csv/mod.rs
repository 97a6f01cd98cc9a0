//! Tables as spreadsheets and scripts write them. The names are in one column.

mod layout;
mod rows;

use self::layout::Layout;
use self::rows::Rows;
use crate::list::fault::Fault;
use crate::list::lines::{Head, Lines};
use crate::list::sink::Sink;
use crate::list::{Column, Reason, choice, clean};

/// From the most to the least likely to be within a cell.
pub(super) const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];

pub(super) fn read(
    head: &Head,
    lines: Lines<'_>,
    column: Option<&Column>,
    sink: &mut Sink<'_>,
) -> Result<(), Fault> {
    let layout = Layout::find(head, column)?;
    sink.note_chosen_column(layout.contested.clone());

    let mut rows = Rows::new(lines, layout.separator);
    while let Some(row) = rows.next()? {
        let line = row.line;
        let cell = row.cells.get(layout.column).map(clean::trim);
        match cell {
            _ if line.too_long => sink.refuse(line, Reason::LineLong, b"")?,
            _ if row.is_comment() => {}
            Some(cell) if layout.is_heading(cell) => {}
            Some(cell) if line.number < layout.data_from && choice::holds_name(cell) => {
                sink.refuse(line, Reason::AboveHeader, cell)?;
            }
            _ if line.number < layout.data_from => {}
            Some([]) | None if row.is_blank() => {}
            Some([]) => sink.skip(),
            Some(cell) => sink.offer_cell(line, cell)?,
            None => sink.refuse(line, Reason::NoColumn, b"")?,
        }
    }
    Ok(())
}
