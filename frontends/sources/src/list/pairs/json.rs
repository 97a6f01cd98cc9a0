//! One line of the JSON of massdns or dnsx.

use serde::Deserialize;

use super::dns::offer;
use crate::list::Reason;
use crate::list::fault::Fault;
use crate::list::lines::Line;
use crate::list::sink::PairSink;

#[derive(Deserialize)]
#[serde(untagged)]
enum Reply {
    Dnsx {
        host: String,
        #[serde(default)]
        a: Vec<String>,
        #[serde(default)]
        aaaa: Vec<String>,
        /// The chain from the host on.
        #[serde(default)]
        cname: Vec<String>,
    },
    /// One record, as massdns wrote before version 1.
    Record(Record),
    Massdns {
        #[serde(rename = "name")]
        _question: String,
        data: Sections,
    },
    Unanswered {
        #[serde(rename = "error")]
        _cause: String,
    },
}

#[derive(Default, Deserialize)]
struct Sections {
    #[serde(default)]
    answers: Vec<Record>,
}

#[derive(Deserialize)]
struct Record {
    #[serde(alias = "resp_name")]
    name: String,
    #[serde(rename = "type", alias = "resp_type")]
    kind: String,
    data: String,
}

pub(super) fn read(line: Line<'_>, text: &[u8], sink: &mut PairSink<'_>) -> Result<(), Fault> {
    let Ok(reply) = serde_json::from_slice::<Reply>(text) else {
        return sink.refuse(line, Reason::Syntax, b"");
    };
    let records: Vec<[&str; 3]> = match &reply {
        Reply::Record(record) => vec![record.fields()],
        Reply::Massdns { data, .. } => data.answers.iter().map(Record::fields).collect(),
        Reply::Unanswered { .. } => Vec::new(),
        Reply::Dnsx { host, a, aaaa, cname } => {
            let addresses = a.iter().chain(aaaa).map(|address| [host, "A", address]);
            let links = [host].into_iter().chain(cname).zip(cname);
            addresses.chain(links.map(|(owner, target)| [owner, "CNAME", target])).collect()
        }
    };
    if records.is_empty() {
        sink.skip();
    }
    records.into_iter().try_for_each(|fields| offer(line, fields.map(str::as_bytes), sink))
}

impl Record {
    fn fields(&self) -> [&str; 3] {
        [&self.name, &self.kind, &self.data]
    }
}
