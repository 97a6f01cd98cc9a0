//! Fetches data from the publishers that the public corpus is made from. `docs/sources.md` has the
//! rules of each.
//!
//! ```no_run
//! use dpk_sources::publishers::{Publisher, Publishers};
//! use dpk_writer::{FolderStore, live::Fetch};
//!
//! let store = FolderStore::new("corpus");
//! let fetch = Fetch::new();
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
mod publisher;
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

use dpk::store::WritableStore;
use dpk::{Error, ErrorKind, Result};
use dpk_writer::live::{self, Fetch, Proposal, Run};
use reqwest::Url;

use self::bucket::Bucket;
pub use self::publisher::Publisher;
pub use self::thc_rdns::Stage;
use crate::list::Tally;
use crate::web::Web;

/// Where the publishers are, and how to ask them. See the [module](self) for an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Publishers {
    /// The URLs that replace a publisher's own addresses.
    urls: BTreeMap<Publisher, Vec<Url>>,
    contact: String,
    timeout: Duration,
    allows_extension: bool,
}

impl Publishers {
    /// Creates the default settings, under which each publisher is read from its own address.
    pub fn new() -> Self {
        Self {
            urls: BTreeMap::new(),
            contact: env!("CARGO_PKG_REPOSITORY").into(),
            timeout: Duration::from_secs(30),
            allows_extension: false,
        }
    }

    /// Reads `publisher` from `url`, and from none of its own addresses. A second call gives
    /// `thc-ct` its second host, and `zone-walks` the page that lists its files.
    ///
    /// # Errors
    ///
    /// Fails with [`InvalidArgument`](ErrorKind::InvalidArgument) if the publisher takes no further
    /// URL, if `url` has a password or a query, or if it is not an HTTP or HTTPS URL. A Kafka
    /// broker is given as `HOST:PORT` instead.
    pub fn url(mut self, publisher: Publisher, url: &str) -> Result<Self> {
        // The errors do not repeat the URL, since it may hold a secret.
        let refuse = |cause: &str| {
            Error::new(ErrorKind::InvalidArgument, format_args!("the URL of {publisher} {cause}"))
        };
        let given = self.urls.entry(publisher).or_default();
        let Some(own) = publisher.addresses().get(given.len()) else {
            return Err(refuse("is one too many"));
        };
        let Some(url) = parse_url_like(url.trim(), own) else {
            return Err(refuse(&format!("must be like {own}")));
        };
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(refuse("goes into the corpus, so it may have no password and no query"));
        }
        given.push(url);
        Ok(self)
    }

    /// Sets an address at which a publisher can reach you, which is sent with each request. Some
    /// publishers refuse a client that gives none.
    pub fn contact(self, contact: impl Into<String>) -> Self {
        Self { contact: contact.into(), ..self }
    }

    /// Sets how long a publisher may stay silent. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Lets `thc-rdns` add pairs to a corpus that has none, as
    /// [`PairIngestBuilder::allow_extension`](dpk_writer::PairIngestBuilder::allow_extension) does.
    pub fn allow_extension(self, allows_extension: bool) -> Self {
        Self { allows_extension, ..self }
    }

    /// Runs the adapter of `publisher`, and returns what it proposes to commit. The adapter of
    /// `thc-rdns` is the exception, and commits its own root.
    ///
    /// # Errors
    ///
    /// Fails as [`Fetch::propose`] does.
    pub fn propose<S: WritableStore + Sync>(
        &self,
        publisher: Publisher,
        fetch: &Fetch,
        store: &S,
    ) -> Result<Proposal> {
        use Publisher::*;

        let web = &self.web();
        let url = || self.first_url(publisher);
        match publisher {
            ThcCt => {
                let mirror_host = self.second_url(publisher);
                let mirror =
                    mirror_host.map(|host| Bucket::new(web, host, "Daily-Cerstream-Dumps"));
                fetch.propose(&thc_ct::ThcCt { web, url: url(), mirror }, store)
            }
            ThcRdns => self.propose_rdns(Stage::<S>::Whole, fetch, store),
            OiNrd | OiNrdFqdn | OiNrdConfirmed | OiCs => {
                let timeout = self.timeout;
                let agent = self.agent();
                fetch.propose(
                    &zonestream::Zonestream { publisher, url: url(), timeout, agent },
                    store,
                )
            }
            CtLe | CtGeomys | CtIpng => {
                let takes_pinned_list = !self.urls.contains_key(&publisher);
                fetch
                    .propose(&tiles::Tiles { publisher, web, url: url(), takes_pinned_list }, store)
            }
            CenkNrd | HageziNrd | Dotgov | ZoneWalks => {
                let listing = self.second_url(publisher);
                fetch.propose(&snapshots::Snapshots { publisher, web, url: url(), listing }, store)
            }
            IscNew => fetch.propose(&isc::Isc { web, url: url() }, store),
            Whoisds => fetch.propose(&whoisds::Whoisds { web, url: url() }, store),
            Rdap => fetch.propose(&rdap::Rdap { web, url: url() }, store),
            Psl => fetch.propose(&psl::Psl { web, url: url() }, store),
            CtLogs => fetch.propose(&log_list::Refresh { web, url: url() }, store),
            Coverage => fetch.propose(&live::Coverage::default(), store),
        }
    }

    /// Runs one `stage` of `thc-rdns`, for a month that is too large for one machine.
    ///
    /// # Errors
    ///
    /// Fails as [`Fetch::propose`] does.
    pub fn propose_rdns(
        &self,
        stage: Stage<impl WritableStore>,
        fetch: &Fetch,
        store: &(impl WritableStore + Sync),
    ) -> Result<Proposal> {
        let web = &self.web();
        let bucket = Bucket::new(web, self.first_url(Publisher::ThcRdns), "Datasets");
        let allows_extension = self.allows_extension;
        fetch.propose(&thc_rdns::ThcRdns { bucket, stage, allows_extension }, store)
    }

    /// Returns the URLs that were given for `publisher`, or else its own.
    fn urls_of(&self, publisher: Publisher) -> Vec<Url> {
        match self.urls.get(&publisher) {
            Some(given) => given.clone(),
            None => publisher.addresses().iter().filter_map(|url| url.parse().ok()).collect(),
        }
    }

    fn first_url(&self, publisher: Publisher) -> Url {
        self.urls_of(publisher).into_iter().next().expect("only coverage has no address")
    }

    fn second_url(&self, publisher: Publisher) -> Option<Url> {
        self.urls_of(publisher).into_iter().nth(1)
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

/// Parses `url`, which must be for the same protocol as the publisher's `own` address.
fn parse_url_like(url: &str, own: &str) -> Option<Url> {
    let is_kafka = own.starts_with("kafka:");
    let url = if is_kafka && !url.contains("://") {
        Url::parse(&format!("kafka://{url}")).ok()?
    } else {
        Url::parse(url).ok()?
    };
    let schemes: &[&str] = if is_kafka { &["kafka"] } else { &["https", "http"] };
    (schemes.contains(&url.scheme()) && url.has_host()).then_some(url)
}

/// Returns the error for something that a publisher sent and that cannot be used.
pub(crate) fn unusable(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidInput, cause)
}

/// Adds a note to the run's report if any line of `file` was refused.
fn note_refused(run: &mut Run<'_, impl WritableStore>, file: impl Display, tally: &Tally) {
    if let Some(first) = tally.samples().first() {
        let refused = tally.refused();
        let all = tally.refused() + tally.kept();
        run.note(format_args!("{file}: {refused} of {all} lines were refused ({first})"));
    }
}
