//! Reads one line of the JSON that massdns or dnsx writes.

use serde::Deserialize;

use super::record::DnsRecord;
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
        /// The chain of aliases, starting with the host's own target.
        #[serde(default)]
        cname: Vec<String>,
    },
    /// One record, as massdns wrote before version 1.
    Record(Answer),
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
    answers: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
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
    let records = reply.records();
    if records.is_empty() {
        sink.skip();
    }
    for record in records {
        record.offer(line, sink)?;
    }
    Ok(())
}

impl Reply {
    fn records(&self) -> Vec<DnsRecord<'_>> {
        match self {
            Self::Record(answer) => vec![answer.to_record()],
            Self::Massdns { data, .. } => data.answers.iter().map(Answer::to_record).collect(),
            Self::Unanswered { .. } => Vec::new(),
            Self::Dnsx { host, a, aaaa, cname } => {
                let mut records = Vec::with_capacity(a.len() + aaaa.len() + cname.len());
                for address in a.iter().chain(aaaa) {
                    records.push(record(host, "A", address));
                }
                let mut owner = host;
                for target in cname {
                    records.push(record(owner, "CNAME", target));
                    owner = target;
                }
                records
            }
        }
    }
}

impl Answer {
    fn to_record(&self) -> DnsRecord<'_> {
        record(&self.name, &self.kind, &self.data)
    }
}

fn record<'a>(owner: &'a str, kind: &'a str, data: &'a str) -> DnsRecord<'a> {
    DnsRecord { owner: owner.as_bytes(), kind: kind.as_bytes(), data: data.as_bytes() }
}
