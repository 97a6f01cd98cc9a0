//! The publishers that the public corpus is made from. `docs/sources.md` has each one's rules.
//!
//! ```no_run
//! use dpk_sources::publishers::{Publisher, Publishers};
//! use dpk_writer::{FolderStore, live::Fetch};
//!
//! let (store, fetch) = (FolderStore::new("corpus"), Fetch::new());
//! let publishers = Publishers::new().contact("ops@example.org");
//! let proposal = publishers.propose(Publisher::Whoisds, &fetch, &store)?;
//! for report in fetch.advance(&store, &[proposal])?.reports {
//!     println!("{}: {} records, {:?}", report.source, report.records, report.failures);
//! }
//! # Ok::<(), dpk::Error>(())
//! ```

mod bucket;
mod daily;
mod gzip;
mod isc;
mod log_list;
mod psl;
mod rdap;
mod snapshots;
mod thc_ct;
mod thc_rdns;
mod tiles;
mod whoisds;
mod windows;
mod zonestream;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Error, ErrorKind, Result};
use dpk_writer::live::{self, Fetch, Proposal, Run};
use reqwest::Url;

use self::bucket::Bucket;
pub use self::thc_rdns::Stage;
use crate::list::Tally;
use crate::web::Web;

dpk::spelled_enum! {
    /// What can be fetched: a source, or one of the last three, which keep a corpus's own files current.
    #[non_exhaustive]
    pub enum Publisher: "a source that can be fetched" {
        /// THC's daily names from certificate logs.
        ThcCt = "thc-ct",
        /// THC's monthly reverse DNS, of 37 GB.
        ThcRdns = "thc-rdns",
        /// OpenINTEL's stream of newly seen domains.
        OiNrd = "oi-nrd",
        /// Its stream of their host names.
        OiNrdFqdn = "oi-nrd-fqdn",
        /// Its stream of those that RDAP confirms.
        OiNrdConfirmed = "oi-nrd-confirmed",
        /// Its stream of all names in certificates.
        OiCs = "oi-cs",
        /// The certificate logs of Let's Encrypt.
        CtLe = "ct-le",
        /// Those of Geomys.
        CtGeomys = "ct-geomys",
        /// Those of IPng Networks.
        CtIpng = "ct-ipng",
        /// The daily new domains of the SANS Internet Storm Center.
        IscNew = "isc-new",
        /// Those of WhoisDS.
        Whoisds = "whoisds",
        /// What cenk/nrd's rolling list gains.
        CenkNrd = "cenk-nrd",
        /// What HaGeZi's gains.
        HageziNrd = "hagezi-nrd",
        /// What the `.gov` registry's list gains.
        Dotgov = "dotgov",
        /// What the zones that flotwig/zone-walks has walked gain.
        ZoneWalks = "zone-walks",
        /// The registration dates of a daily sample of new domains.
        Rdap = "rdap",
        /// The Public Suffix List.
        Psl = "psl",
        /// The list of certificate logs.
        CtLogs = "ct-logs",
        /// The daily table of how much the sources overlap.
        Coverage = "coverage",
    }
}

impl Publisher {
    fn id(self) -> Result<SourceId> {
        self.as_str().parse()
    }

    /// Its own addresses, in the order in which [`Publishers::url`] replaces them.
    fn addresses(self) -> &'static [&'static str] {
        const BUCKETS: &str = "https://huggingface.co/";
        match self {
            Self::ThcCt => &["https://cs2.ip.thc.org/", BUCKETS],
            Self::ThcRdns => &[BUCKETS],
            Self::OiNrd | Self::OiNrdFqdn | Self::OiNrdConfirmed | Self::OiCs => {
                &["kafka://kafka.zonestream.openintel.nl:9092"]
            }
            Self::CtLe | Self::CtGeomys | Self::CtIpng | Self::CtLogs => {
                &["https://www.gstatic.com/ct/log_list/v3/"]
            }
            Self::IscNew => &["https://isc.sans.edu/feeds/"],
            Self::Whoisds => &["https://www.whoisds.com/whois-database/newly-registered-domains/"],
            Self::CenkNrd => &["https://raw.githubusercontent.com/cenk/nrd/main/"],
            Self::HageziNrd => &["https://raw.githubusercontent.com/hagezi/nrd/main/domains/"],
            Self::Dotgov => &["https://raw.githubusercontent.com/cisagov/dotgov-data/main/"],
            Self::ZoneWalks => &[
                "https://raw.githubusercontent.com/flotwig/zone-walks/main/lists/",
                "https://api.github.com/repos/flotwig/zone-walks/contents/lists",
            ],
            Self::Rdap => &["https://data.iana.org/rdap/"],
            Self::Psl => &["https://publicsuffix.org/list/"],
            Self::Coverage => &[],
        }
    }
}

/// Where the publishers are, and how to ask them. See the [module](self) for an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Publishers {
    urls: BTreeMap<Publisher, Vec<Url>>,
    contact: String,
    timeout: Duration,
    allows_extension: bool,
}

impl Publishers {
    /// Each at its own address.
    pub fn new() -> Self {
        let contact = env!("CARGO_PKG_REPOSITORY").into();
        let timeout = Duration::from_secs(30);
        Self { urls: BTreeMap::new(), contact, timeout, allows_extension: false }
    }

    /// Reads `publisher` from `url`, and from none of its own addresses. A second call gives `thc-ct` its
    /// second host, and `zone-walks` the page that lists its files.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for one URL too many, one with a password or a query,
    /// and one that is not of HTTP or, for Kafka, `HOST:PORT`.
    pub fn url(mut self, publisher: Publisher, url: &str) -> Result<Self> {
        // It is not repeated, for it may hold a secret.
        let refuse = |cause: &dyn Display| {
            Error::new(ErrorKind::InvalidArgument, format_args!("the URL of {publisher} {cause}"))
        };
        let given = self.urls.entry(publisher).or_default();
        let own =
            publisher.addresses().get(given.len()).ok_or_else(|| refuse(&"is one too many"))?;
        let (schemes, url) = match (own.starts_with("kafka:"), url.trim()) {
            (true, url) if !url.contains("://") => (["kafka"; 2], format!("kafka://{url}")),
            (true, url) => (["kafka"; 2], url.into()),
            (false, url) => (["https", "http"], url.into()),
        };
        let url =
            Url::parse(&url).ok().filter(|url| schemes.contains(&url.scheme()) && url.has_host());
        let url = url.ok_or_else(|| refuse(&format_args!("must be like {own}")))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(refuse(&"goes into the corpus, so it may have no password and no query"));
        }
        given.push(url);
        Ok(self)
    }

    /// An address at which a publisher can reach you. Some refuse a client that gives none.
    pub fn contact(self, contact: impl Into<String>) -> Self {
        Self { contact: contact.into(), ..self }
    }

    /// How long a publisher may stay silent. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// For `thc-rdns`, as [`PairIngestBuilder::allow_extension`](dpk_writer::PairIngestBuilder::allow_extension).
    pub fn allow_extension(self, allows_extension: bool) -> Self {
        Self { allows_extension, ..self }
    }

    /// Runs the adapter of `publisher`. That of `thc-rdns` moves the root itself.
    ///
    /// # Errors
    ///
    /// As [`Fetch::propose`].
    pub fn propose<S: WritableStore + Sync>(
        &self,
        publisher: Publisher,
        fetch: &Fetch,
        store: &S,
    ) -> Result<Proposal> {
        use Publisher::*;

        let Some((url, second)) = self.urls_of(publisher) else {
            return fetch.propose(&live::Coverage::default(), store);
        };
        let web = &self.web();
        match publisher {
            ThcCt => {
                let mirror = second.map(|host| Bucket::new(web, host, "Daily-Cerstream-Dumps"));
                fetch.propose(&thc_ct::ThcCt { web, url, mirror }, store)
            }
            OiNrd | OiNrdFqdn | OiNrdConfirmed | OiCs => fetch.propose(
                &zonestream::Zonestream {
                    publisher,
                    url,
                    timeout: self.timeout,
                    agent: self.agent(),
                },
                store,
            ),
            CtLe | CtGeomys | CtIpng => {
                let takes_pinned_list = !self.urls.contains_key(&publisher);
                fetch.propose(&tiles::Tiles { publisher, web, url, takes_pinned_list }, store)
            }
            CenkNrd | HageziNrd | Dotgov | ZoneWalks => {
                fetch.propose(&snapshots::Snapshots { publisher, web, url, listing: second }, store)
            }
            IscNew => fetch.propose(&isc::Isc { web, url }, store),
            Whoisds => fetch.propose(&whoisds::Whoisds { web, url }, store),
            Rdap => fetch.propose(&rdap::Rdap { web, url }, store),
            Psl => fetch.propose(&psl::Psl { web, url }, store),
            CtLogs => fetch.propose(&log_list::Refresh { web, url }, store),
            _ => self.propose_rdns(Stage::<S>::Whole, fetch, store),
        }
    }

    /// Runs one `stage` of `thc-rdns`, for a month that is too large for one machine.
    ///
    /// # Errors
    ///
    /// As [`Fetch::propose`].
    pub fn propose_rdns(
        &self,
        stage: Stage<impl WritableStore>,
        fetch: &Fetch,
        store: &(impl WritableStore + Sync),
    ) -> Result<Proposal> {
        let web = &self.web();
        let (host, _) = self.urls_of(Publisher::ThcRdns).expect("it has an address");
        let bucket = Bucket::new(web, host, "Datasets");
        let allows_extension = self.allows_extension;
        fetch.propose(&thc_rdns::ThcRdns { bucket, stage, allows_extension }, store)
    }

    fn urls_of(&self, publisher: Publisher) -> Option<(Url, Option<Url>)> {
        let own = || publisher.addresses().iter().flat_map(|url| url.parse()).collect();
        let mut urls = self.urls.get(&publisher).cloned().unwrap_or_else(own).into_iter();
        Some((urls.next()?, urls.next()))
    }

    fn agent(&self) -> String {
        format!("dpk/{} (+{})", env!("CARGO_PKG_VERSION"), self.contact)
    }

    fn web(&self) -> Web {
        Web::new(self.agent(), self.timeout)
    }
}

impl Default for Publishers {
    fn default() -> Self {
        Self::new()
    }
}

/// What a publisher sent cannot be used.
pub(crate) fn unusable(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidInput, cause)
}

fn note_refused(run: &mut Run<'_, impl WritableStore>, file: impl Display, tally: &Tally) {
    if let Some(first) = tally.samples().first() {
        let refused = tally.refused();
        let all = tally.refused() + tally.kept();
        run.note(format_args!("{file}: {refused} of {all} lines were refused ({first})"));
    }
}
