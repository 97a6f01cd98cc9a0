//! The sources that are built in: the publishers with fixed bits, the bridge, and the template for
//! a user's own.

use core::ops::RangeInclusive;

use super::row::Row;
use super::{Band, Family, Kind, Metric};
use crate::json::{self, Json};
use crate::record::Basis;
use crate::{Dataset, Precision, Result};

/// The bits that a user's own sources take.
pub(super) const USER_BITS: RangeInclusive<u8> = 22..=62;

/// A registry row, with its fields in the order in which they are written.
#[derive(Clone, Copy, serde::Serialize)]
pub(super) struct BuiltIn<'a> {
    pub(super) id: &'a str,
    pub(super) bit: Option<u8>,
    family: Family,
    datasets: &'a [Dataset],
    precision: Precision,
    kind: Kind,
    basis: &'a [Basis],
    cadence: &'a str,
    band: Band,
    urls: &'a [&'a str],
    retention: &'a str,
    parser: &'a str,
    failure_modes: &'a [&'a str],
    adapter: &'a str,
    /// The most that `through` lags behind the clock while all is well.
    #[serde(skip)]
    pub(super) normal_delay_hours: i64,
}

impl BuiltIn<'_> {
    pub(super) fn to_row(self) -> Result<Row> {
        Row::read(Json::parse(&json::layer(&self))?)
    }
}

pub(super) fn publisher(id: &str) -> Option<&'static BuiltIn<'static>> {
    PUBLISHERS.iter().find(|publisher| publisher.id == id)
}

pub(super) fn users_own(id: &str, bit: u8) -> BuiltIn<'_> {
    BuiltIn { id, bit: Some(bit), ..LIST }
}

pub(super) const BRIDGE: BuiltIn<'_> = BuiltIn {
    id: "dpk-bridge",
    bit: Some(63),
    parser: "dpk-bridge/1",
    failure_modes: &["None. Its segments are empty, and only mark the edges of skipped days."],
    adapter: "dpk-bridge",
    ..LIST
};

/// The template for a user's own list. The format has no family for lists of unknown origin, and
/// demands a URL of every source, so those two fields are stand-ins.
const LIST: BuiltIn<'_> = BuiltIn {
    id: "local",
    bit: Some(*USER_BITS.start()),
    family: Family::Dns,
    datasets: &[Dataset::Names, Dataset::Domains],
    precision: Precision::Day,
    kind: Kind::List,
    basis: &[],
    cadence: "P1D",
    band: Band::absolute(Metric::Count, 0.0, json::MAX_WHOLE as f64),
    urls: &["https://local.invalid/"],
    retention: "unknown",
    parser: "dpk-list/1",
    failure_modes: &["The owner of the corpus supplies these lists, on no schedule."],
    adapter: "dpk-list",
    normal_delay_hours: 0,
};

const DAILY_DOMAINS: BuiltIn<'_> = BuiltIn {
    datasets: &[Dataset::Domains],
    kind: Kind::ClaimedNew,
    basis: &[Basis::NrdList],
    band: Band::relative(Metric::Count, 0.5, 2.0),
    normal_delay_hours: 48,
    ..LIST
};

/// A zone may gain nothing for days and then thousands, so no volume is suspect.
const ZONE: BuiltIn<'_> = BuiltIn {
    family: Family::Registry,
    kind: Kind::ZoneAdd,
    basis: &[Basis::Zone],
    band: LIST.band,
    failure_modes: &["Additions are found by comparing snapshots, so the first one gives none."],
    ..DAILY_DOMAINS
};

const CT_STREAM: BuiltIn<'_> = BuiltIn {
    family: Family::Ct,
    precision: Precision::Second,
    kind: Kind::CtName,
    basis: &[Basis::CtFirst],
    cadence: "PT10M",
    band: Band::relative(Metric::Count, 0.5, 2.0),
    normal_delay_hours: 2,
    ..LIST
};

const CT_TILES: BuiltIn<'_> = BuiltIn {
    parser: "ct-tiles/1",
    failure_modes: &["A log may refuse requests, lack old tiles, or take hours to fill a tile."],
    adapter: "ct-tiles",
    ..CT_STREAM
};

const NRD_TOPIC: BuiltIn<'_> = BuiltIn {
    datasets: &[Dataset::Domains],
    kind: Kind::ClaimedNew,
    basis: &[Basis::NrdList],
    retention: "P6D",
    parser: "oi-nrd/1",
    failure_modes: &[
        "What is not read within about six days is lost.",
        "Many events come from old certificates, and zone imports arrive in bursts.",
    ],
    adapter: "oi-nrd",
    ..CT_STREAM
};

static PUBLISHERS: [BuiltIn<'_>; 23] = [
    BuiltIn {
        id: "thc-ct",
        bit: Some(0),
        precision: Precision::Day,
        cadence: "P1D",
        band: Band::relative(Metric::Bytes, 0.4, 4.0),
        urls: &[
            "https://cs2.ip.thc.org/",
            "https://huggingface.co/buckets/IP-THC-ORG/Daily-Cerstream-Dumps",
        ],
        parser: "thc-ct/1",
        failure_modes: &["Some days have no file, and the size can swing tenfold."],
        adapter: "thc-ct",
        normal_delay_hours: 30,
        ..CT_STREAM
    },
    BuiltIn {
        id: "oi-nrd",
        bit: Some(1),
        urls: &["kafka://kafka.zonestream.openintel.nl:9092/newly_registered_domain"],
        ..NRD_TOPIC
    },
    BuiltIn {
        id: "oi-nrd-fqdn",
        bit: Some(2),
        datasets: &[Dataset::Names],
        urls: &["kafka://kafka.zonestream.openintel.nl:9092/newly_registered_fqdn"],
        ..NRD_TOPIC
    },
    BuiltIn {
        id: "oi-nrd-confirmed",
        bit: Some(3),
        kind: Kind::RegisteredClaim,
        basis: &[Basis::NrdList, Basis::NrdCtRdap],
        urls: &["kafka://kafka.zonestream.openintel.nl:9092/confirmed_newly_registered_domain"],
        ..NRD_TOPIC
    },
    BuiltIn {
        id: "oi-cs",
        bit: Some(4),
        urls: &["kafka://kafka.zonestream.openintel.nl:9092/certstream_domains"],
        retention: "P1D",
        parser: "oi-cs/1",
        failure_modes: &["What is not read within a day is lost, and only some logs are covered."],
        adapter: "oi-cs",
        ..CT_STREAM
    },
    BuiltIn {
        id: "ct-le",
        bit: Some(5),
        urls: &[
            "https://mon.sycamore.ct.letsencrypt.org/",
            "https://mon.willow.ct.letsencrypt.org/",
        ],
        ..CT_TILES
    },
    BuiltIn {
        id: "ct-geomys",
        bit: Some(6),
        urls: &["https://tuscolo2026h2.skylight.geomys.org/"],
        ..CT_TILES
    },
    BuiltIn {
        id: "ct-ipng",
        bit: Some(7),
        urls: &["https://gouda2026h2.mon.ct.ipng.ch/"],
        ..CT_TILES
    },
    BuiltIn {
        id: "isc-new",
        bit: Some(8),
        family: Family::Isc,
        band: Band::absolute(Metric::Bytes, 1.0, (64 << 20) as f64),
        urls: &["https://isc.sans.edu/feeds/"],
        retention: "P5D",
        parser: "isc-new/1",
        failure_modes: &["A day's file starts empty, may stay so, and is rewritten for four days."],
        adapter: "isc-new",
        normal_delay_hours: 6 * 24 + 6,
        ..DAILY_DOMAINS
    },
    BuiltIn {
        id: "whoisds",
        bit: Some(9),
        family: Family::Whoisds,
        urls: &["https://www.whoisds.com/whois-database/newly-registered-domains/"],
        parser: "whoisds/1",
        failure_modes: &["A missing day is an empty page, and two days may serve one list."],
        adapter: "whoisds",
        normal_delay_hours: 40,
        ..DAILY_DOMAINS
    },
    BuiltIn {
        id: "cenk-nrd",
        bit: Some(10),
        family: Family::Whoisds,
        urls: &["https://raw.githubusercontent.com/cenk/nrd/main/nrd-last-10-days.txt"],
        retention: "P10D",
        parser: "cenk-nrd/1",
        failure_modes: &["Rows carry no date, so the day of reading is an upper bound."],
        adapter: "cenk-nrd",
        ..DAILY_DOMAINS
    },
    BuiltIn {
        id: "hagezi-nrd",
        bit: Some(11),
        family: Family::Stamus,
        urls: &["https://raw.githubusercontent.com/hagezi/nrd/main/domains/nrd7.txt"],
        retention: "P7D",
        parser: "hagezi-nrd/1",
        failure_modes: &["Rows carry no date, and the list can trail its input by days."],
        adapter: "hagezi-nrd",
        ..DAILY_DOMAINS
    },
    BuiltIn {
        id: "oi-zone",
        bit: Some(12),
        urls: &["https://object.openintel.nl/openintel-public"],
        parser: "oi-zone/1",
        adapter: "oi-zone",
        ..ZONE
    },
    BuiltIn {
        id: "sk-nic",
        bit: Some(13),
        urls: &["https://sk-nic.sk/subory/domains.txt"],
        parser: "sk-nic/1",
        adapter: "sk-nic",
        ..ZONE
    },
    BuiltIn {
        id: "oi-zonediff",
        bit: Some(14),
        precision: Precision::Second,
        cadence: "PT10M",
        urls: &["wss://zonestream.openintel.nl/ws/zone_diff"],
        parser: "oi-zonediff/1",
        failure_modes: &["The stream cannot be replayed, and may send nothing."],
        adapter: "oi-zonediff",
        normal_delay_hours: 2,
        ..ZONE
    },
    BuiltIn {
        id: "dotgov",
        bit: Some(15),
        urls: &["https://raw.githubusercontent.com/cisagov/dotgov-data/main/current-full.csv"],
        parser: "dotgov/1",
        adapter: "dotgov",
        ..ZONE
    },
    BuiltIn {
        id: "rdap",
        bit: Some(16),
        precision: Precision::Second,
        kind: Kind::RegisteredClaim,
        basis: &[Basis::Rdap],
        urls: &["https://data.iana.org/rdap/dns.json"],
        parser: "rdap/1",
        failure_modes: &["Only a daily sample is asked, and most country codes have no service."],
        adapter: "rdap",
        // It is asked after a day's new domains are known, which waits for the slowest list.
        normal_delay_hours: 8 * 24,
        ..ZONE
    },
    BuiltIn {
        id: "ct-godaddy",
        bit: Some(17),
        datasets: &[Dataset::Names],
        urls: &["https://ct-log-api.godaddy.com/aquamarine2026h2/"],
        ..CT_TILES
    },
    BuiltIn {
        id: "vps-ct",
        bit: Some(18),
        datasets: &[Dataset::Names],
        urls: &["https://www.gstatic.com/ct/log_list/v3/log_list.json"],
        parser: "vps-ct/1",
        adapter: "vps-ct",
        ..CT_TILES
    },
    BuiltIn {
        id: "oi-measure",
        bit: Some(19),
        family: Family::Dns,
        datasets: &[Dataset::Names],
        kind: Kind::Dns,
        basis: &[],
        urls: &[
            "kafka://kafka.zonestream.openintel.nl:9092/newly_issued_certificates_measurements",
        ],
        parser: "oi-measure/1",
        failure_modes: &["The format of its messages is not documented."],
        adapter: "oi-measure",
        ..CT_STREAM
    },
    BuiltIn {
        id: "crtsh",
        bit: Some(20),
        datasets: &[Dataset::Names],
        cadence: "P1D",
        urls: &["https://crt.sh/"],
        parser: "crtsh/1",
        failure_modes: &["Only a daily sample is asked, and requests are slow or fail."],
        adapter: "crtsh",
        normal_delay_hours: 48,
        ..CT_STREAM
    },
    BuiltIn {
        id: "zone-walks",
        bit: Some(21),
        family: Family::NsecWalk,
        urls: &["https://raw.githubusercontent.com/flotwig/zone-walks/main/lists/"],
        parser: "zone-walks/1",
        failure_modes: &["Walks are partial, and a list may not change for a year."],
        adapter: "zone-walks",
        ..ZONE
    },
    BuiltIn {
        id: "thc-rdns",
        bit: None,
        datasets: &[Dataset::RevPairs],
        kind: Kind::Dns,
        cadence: "P30D",
        urls: &["https://huggingface.co/buckets/IP-THC-ORG/Datasets"],
        parser: "thc-rdns/1",
        failure_modes: &["A month comes some days after its end, and may be published again."],
        adapter: "thc-rdns",
        // A month's file is due after the next month has ended, and takes up to two weeks more.
        normal_delay_hours: 45 * 24,
        ..LIST
    },
];
