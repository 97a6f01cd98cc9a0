//! Making one pack of several.

use dpk::{KeyRange, Result};
use dpk_reader::pack::{MergedScan, Pack, PackSource};

use super::{PackWriter, Spool, WrittenPack};

/// Merges `packs` into one pack, which has each of their keys once, with its records merged. Only one
/// block of each input is in memory at a time.
///
/// The order of the inputs makes no difference, and neither does giving one twice.
///
/// ```
/// use dpk_writer::dpk::Dataset;
/// use dpk_writer::reader::{Options, pack::Pack};
/// use dpk_writer::{PackOptions, PackWriter};
///
/// # pollster::block_on(async {
/// let writer = || PackWriter::new(PackOptions::new(Dataset::Names), Vec::new());
/// # let monday = writer().finish()?;
/// # let tuesday = writer().finish()?;
/// let monday = Pack::open(monday.to_source(), Options::new()).await?;
/// let tuesday = Pack::open(tuesday.to_source(), Options::new()).await?;
/// let both = dpk_writer::merge([monday, tuesday], writer()).await?;
/// # assert_eq!(both.head().records(), 0);
/// # Ok::<(), dpk_writer::Error>(()) }).unwrap();
/// ```
///
/// # Errors
///
/// Fails as [`MergedScan::next`] and [`PackWriter::push`] do.
pub async fn merge<P: PackSource>(
    packs: impl IntoIterator<Item = Pack<P>>,
    mut writer: PackWriter<impl Spool>,
) -> Result<WrittenPack> {
    let mut rows = MergedScan::new(packs, KeyRange::all());
    while let Some(row) = rows.next().await? {
        writer.push(row)?;
    }
    writer.finish()
}
