//! Lists that say what each name resolves to.

mod dns;
mod json;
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

/// What a name resolves to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    /// The address of an A or AAAA record.
    Address(IpAddr),
    /// The target of a CNAME record, as it is written.
    Target(&'a [u8]),
}

impl List {
    /// Like [`read`](Self::read), offering each name with what it resolves to.
    ///
    /// [`Dns`](Format::Dns), and also `Zone` and `Jsonl`, is read as DNS records. Any other format is a
    /// table with an address and a name on each line, as THC's `address,name` and a hosts file are.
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
    /// As `read`. A column cannot be chosen, and a row with several names is an error.
    pub fn read_pairs(
        &self,
        input: impl Read + Send,
        mut keep: impl FnMut(&[u8], Value<'_>) -> Result<Result<(), Refusal>>,
        mut refused: impl FnMut(&RefusedLine<'_>) -> Result<()>,
    ) -> Result<Tally> {
        if self.column.is_some() {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "--column is for lists of names alone",
            ));
        }
        let sink: PairSink<'_> = Sink::new(&mut keep, &mut refused);
        thread::scope(|scope| self.read_pair_chunks(Chunks::spawn(scope, input)?, sink))
            .map_err(|fault| fault.into_error(&self.name))
    }

    fn read_pair_chunks(&self, chunks: Chunks, mut sink: PairSink<'_>) -> Result<Tally, Fault> {
        let mut rest = Splitter::new(chunks);
        let head = Head::take(&mut rest)?;
        let advice =
            if matches!(self.effective_format()?, Format::Dns | Format::Zone | Format::Jsonl) {
                dns::read(head.followed_by(rest), &mut sink)?;
                "; it takes A, AAAA and CNAME records, and --input csv takes lines of address,name"
            } else if head.texts().any(dns::is_record) {
                return Err(Fault::unusable("it holds DNS records; use --input dns"));
            } else {
                table::read(head.followed_by(rest), &mut sink)?;
                "; each line should be address,name"
            };
        sink.finish().map_err(|fault| match fault {
            Fault::Unusable(cause) => Fault::Unusable(cause + advice),
            fault => fault,
        })
    }
}

#[inline]
fn address(text: &[u8]) -> Option<IpAddr> {
    str::from_utf8(text).ok()?.parse().ok()
}
