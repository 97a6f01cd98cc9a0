//! Lists that say what each name resolves to.

mod dns;
mod json;
mod record;
mod table;

use std::io::Read;
use std::net::IpAddr;
use std::thread;

use dpk::{Error, ErrorKind, Refusal, Result};

use super::chunks::Chunks;
use super::fault::Fault;
use super::lines::{Head, Splitter};
use super::sink::{PairSink, Sink};
use super::{Format, List, RefusedLine, Tally};

const RECORDS_ADVICE: &str = "; it takes A, AAAA, CNAME and PTR records as a zone file, dig, massdns, \
                              dnsx, httpx, subfinder, amass or Rapid7's files have them";
const TABLE_ADVICE: &str = "; each line should be address,name";

/// What a name resolves to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// The address of an A or AAAA record.
    Address(IpAddr),
    /// The target of a CNAME record, as it is written.
    Target(&'a [u8]),
}

#[cfg(feature = "ingest")]
impl Value<'_> {
    /// Adds the record of `name` that has this value to `ingest`, or says why it is refused.
    ///
    /// # Errors
    ///
    /// Fails as [`PairIngest::add_address`](dpk_writer::PairIngest::add_address) does.
    #[inline]
    pub fn add_to(
        self,
        ingest: &mut dpk_writer::PairIngest<'_, impl dpk::store::WritableStore + Sync>,
        name: &[u8],
    ) -> Result<Result<(), Refusal>> {
        match self {
            Self::Address(address) => ingest.add_address(name, address),
            Self::Target(target) => ingest.add_alias(name, target),
        }
    }
}

impl List {
    /// Reads the list like [`read`](Self::read), but offers each name together with what it
    /// resolves to.
    ///
    /// The formats [`Dns`](Format::Dns), `Zone` and `Jsonl` are read as DNS records, and so is a file
    /// that holds some, unless its format has been set. Any other
    /// file is read as a table with an address and a name on each line, such as a hosts file or
    /// THC's `address,name`.
    ///
    /// ```
    /// use dpk_sources::list::{Format, List, Value};
    ///
    /// let file = b"www.example.com. A 192.0.2.1\nexample.com. MX 10 mail.example.com.\n";
    /// let keep = |name: &[u8], value: Value<'_>| {
    ///     assert_eq!((name, value), (&b"www.example.com."[..], Value::Address([192, 0, 2, 1].into())));
    ///     Ok(Ok(()))
    /// };
    /// let tally = List::new("stdin").format(Format::Dns).read_pairs(&file[..], keep, |_| Ok(()))?;
    /// assert_eq!((tally.kept(), tally.skipped()), (1, 1));
    /// # Ok::<(), dpk::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`read`](Self::read) does. It is also an error if a column has been chosen, or if a
    /// row holds several names.
    pub fn read_pairs(
        &self,
        input: impl Read + Send,
        mut keep: impl FnMut(&[u8], Value<'_>) -> Result<Result<(), Refusal>>,
        mut refused: impl FnMut(&RefusedLine<'_>) -> Result<()>,
    ) -> Result<Tally> {
        if self.column.is_some() {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "only a list of names lets you choose the column",
            ));
        }
        let sink: PairSink<'_> = Sink::new(&mut keep, &mut refused);
        thread::scope(|scope| self.read_pair_chunks(Chunks::spawn(scope, input)?, sink))
            .map_err(|fault| fault.into_error(&self.name))
    }

    fn read_pair_chunks(&self, chunks: Chunks, mut sink: PairSink<'_>) -> Result<Tally, Fault> {
        let mut rest = Splitter::new(chunks);
        let head = Head::take(&mut rest)?;
        let stated = self.stated_format(&rest);
        let has_records = dns::has_records(&head);
        let is_dns =
            matches!(stated, Some(Format::Dns | Format::Zone | Format::Rpz | Format::Jsonl));
        if is_dns || (has_records && self.format.is_none()) {
            // The advice for a table is only given to one, or the two would send users in a circle.
            let advice = match !has_records && head.texts().any(table::is_row) {
                true => "; it looks like a table of address,name, so set the format to csv",
                false => RECORDS_ADVICE,
            };
            dns::read(&head, head.followed_by(rest), &mut sink)?;
            return sink.finish().map_err(|fault| fault.with_advice(advice));
        }
        if has_records {
            return Err(Fault::unusable("it holds DNS records; set the format to dns"));
        }
        table::read(head.followed_by(rest), &mut sink)?;
        sink.finish().map_err(|fault| fault.with_advice(TABLE_ADVICE))
    }
}
