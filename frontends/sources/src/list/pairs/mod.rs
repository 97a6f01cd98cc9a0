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
#[non_exhaustive]
pub enum Value<'a> {
    /// The address of an A or AAAA record.
    Address(IpAddr),
    /// The target of a CNAME record, as it is written.
    Target(&'a [u8]),
}

#[cfg(feature = "publishers")]
impl Value<'_> {
    /// Adds the record of `name` that has this value to `ingest`, or says why it is refused.
    ///
    /// # Errors
    ///
    /// As [`PairIngest::add_address`](dpk_writer::PairIngest::add_address).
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
        let advice = if matches!(
            self.effective_format()?,
            Format::Dns | Format::Zone | Format::Jsonl
        ) {
            dns::read(head.followed_by(rest), &mut sink)?;
            "; it takes A, AAAA and CNAME records; for lines of address,name, set the format to csv"
        } else if head.texts().any(dns::is_record) {
            return Err(Fault::unusable("it holds DNS records; set the format to dns"));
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
    ipv4(text).map(IpAddr::from).or_else(|| str::from_utf8(text).ok()?.parse().ok())
}

/// What `Ipv4Addr::from_str` takes, in a third of its time, which is a tenth of reading a line.
#[inline]
fn ipv4(mut text: &[u8]) -> Option<[u8; 4]> {
    let mut octets = [0; 4];
    for (at, octet) in octets.iter_mut().enumerate() {
        let digit = |byte: u8| u16::from(byte - b'0');
        let (value, rest) = match *text {
            [a @ b'1'..=b'2', b @ b'0'..=b'9', c @ b'0'..=b'9', ref rest @ ..] => {
                (digit(a) * 100 + digit(b) * 10 + digit(c), rest)
            }
            [a @ b'1'..=b'9', b @ b'0'..=b'9', ref rest @ ..] => (digit(a) * 10 + digit(b), rest),
            [a @ b'0'..=b'9', ref rest @ ..] => (digit(a), rest),
            _ => return None,
        };
        *octet = value.try_into().ok()?;
        text = if at < 3 { rest.strip_prefix(b".")? } else { rest };
    }
    text.is_empty().then_some(octets)
}

#[cfg(test)]
mod tests {
    #[test]
    fn ipv4_agrees_with_the_standard_library() {
        let octets = [
            "", "0", "00", "01", "9", "10", "099", "100", "255", "256", "300", "1000", "1.1", "a",
            " 1",
        ];
        for (a, b) in octets.iter().flat_map(|a| octets.map(|b| (a, b))) {
            for text in [format!("{a}.{b}.1.1"), format!("1.1.{a}.{b}"), format!("{a}.1.{b}")] {
                assert_eq!(
                    super::ipv4(text.as_bytes()),
                    text.parse().ok().map(|it: std::net::Ipv4Addr| it.octets()),
                    "{text}"
                );
            }
        }
    }
}
