//! The publishers that the frozen stores have cursors of. Add to what they give, and change none of it.

use std::cell::Cell;

use dpk_testkit::kafka::{self, Codec, StandInBroker};
use dpk_testkit::{Site, gzip, unix};
use serde_json::json;

use crate::fixture::Sandbox;

/// A message's time, its domain, and how many days old its certificate is.
const MESSAGES: [(&str, &str, i64); 7] = [
    ("2027-02-10T10:05:00Z", "early.test", 0),
    ("2027-02-10T10:06:00Z", "renewed.test", 30),
    ("2027-02-10T11:01:00Z", "shop.test", 0),
    ("2027-02-10T11:42:00Z", "noon.test", 0),
    ("2027-02-10T11:55:00Z", "pending.test", 0),
    ("2027-02-10T12:35:00Z", "after.test", 0),
    ("2027-02-10T13:15:00Z", "last.test", 0),
];

pub(super) struct Publishers {
    site: Site,
    broker: StandInBroker,
    until: Cell<i64>,
}

impl Publishers {
    pub(super) fn start() -> Self {
        let site = Site::start();
        site.put("2027-02-09.txt.gz", gzip("*.cdn.shop.test\nwww.fresh.test\nbücher.test\n"));
        site.put("zone-1.csv", "Domain name\r\ncity.gov\r\n");
        site.put("zone-2.csv", "Domain name\r\ncity.gov\r\ntown.gov\r\n");
        site.put("zone-3.csv", "Domain name\r\ncity.gov\r\ntown.gov\r\nvillage.gov\r\n");
        site.put_whoisds("2027-02-09", b"a.test\r\nb.test\r\nc.test\r\nd.test\r\ne.test\r\n");
        site.put_whoisds("2027-02-10", b"fresh.test\r\nlisted.co.test\r\n");
        Self { site, broker: StandInBroker::start(), until: Cell::new(0) }
    }

    pub(super) fn serve_export(&self, sandbox: &Sandbox) {
        for (path, file) in sandbox.files("export") {
            self.site.put(&format!("export/{}", path.display()), file);
        }
    }

    pub(super) fn publish_until(&self, now: &str) {
        let due = self.until.replace(unix(now))..unix(now);
        for (time, domain, age) in MESSAGES {
            let time = unix(time);
            let message = json!({"domain": domain, "timestamp": time, "submission_timestamp": time - age * 86_400});
            if due.contains(&time) {
                let batch = kafka::batch(&[(time, message.to_string())], Codec::None);
                self.broker.produce("newly_registered_domain", batch);
            }
        }
    }

    pub(super) fn fill_in(&self, line: &str) -> String {
        line.replace("$SITE/", &self.site.url("")).replace("$BROKER", &self.broker.address())
    }
}
