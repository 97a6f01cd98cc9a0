//! What `dpk new` and `dpk watch` share: the feed's filters, and its warnings.

use dpk::Name;
use dpk::record::Confidence;
use dpk::source::SourceId;
use dpk_reader::answer::{self, Meta};
use dpk_reader::blocking::{Corpus, FeedQuery};
use dpk_reader::hunt::Hunt;
use dpk_reader::{BasisFilter, Inclusion};

use crate::args::{one_of, parent};
use crate::stderr::{self, count, warn};
use crate::store::Cached;
use crate::views::runs;

#[derive(Debug, clap::Args)]
pub(crate) struct FeedArgs {
    /// What to list
    #[arg(long, value_enum, ignore_case = true, default_value_t = Kind::Registrable)]
    pub(crate) kind: Kind,
    /// Only domains of exactly this suffix, such as xyz or co.uk; of names, all below it
    #[arg(long, value_parser = parent)]
    suffix: Option<Name>,
    /// What must back a row
    #[arg(long, default_value_t, ignore_case = true)]
    #[arg(value_parser = one_of(BasisFilter::ALL, BasisFilter::as_str))]
    basis: BasisFilter,
    /// Only rows that this source saw on their first day; may be repeated
    #[arg(long = "source", value_name = "ID", value_delimiter = ',')]
    sources: Vec<SourceId>,
    /// Only rows that a registry backs at this level or better: 1 is the strictest, 10 the loosest
    #[arg(long, value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(1..=10))]
    min_confidence: Option<u8>,
    /// What to do with rows that are probably not new
    #[arg(long, default_value_t = Inclusion::Exclude, ignore_case = true)]
    #[arg(value_parser = one_of(Inclusion::ALL, Inclusion::as_str))]
    suspect: Inclusion,
    /// What to do with rows of a day that is not yet joined exactly
    #[arg(long, default_value_t = Inclusion::Include, ignore_case = true)]
    #[arg(value_parser = one_of(Inclusion::ALL, Inclusion::as_str))]
    provisional: Inclusion,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(crate) enum Kind {
    /// Registrable domains
    #[value(aliases = ["domain", "domains"])]
    Registrable,
    /// Host names
    #[value(aliases = ["name", "names"])]
    Fqdn,
}

impl FeedArgs {
    pub(crate) fn query(&self, corpus: &Corpus<Cached>, hunt: Option<&Hunt>) -> FeedQuery<Cached> {
        let query = match self.kind {
            Kind::Registrable => corpus.new_domains(),
            Kind::Fqdn => corpus.new_names(),
        };
        let query = self.suffix.iter().fold(query, FeedQuery::suffix);
        (hunt.into_iter().fold(query, FeedQuery::hunt).basis(self.basis))
            .sources(self.sources.iter().cloned())
            .min_confidence(self.min_confidence.and_then(Confidence::new))
            .suspect(self.suspect)
            .provisional(self.provisional)
    }
}

pub(crate) fn warn_of_what_misleads(meta: &Meta) {
    stderr::warn_of_failed_sources(meta);
    stderr::warn_of_missing_packs(meta);
    let Some(window) = &meta.window else { return };
    let (since, until, start, end) =
        (window.span.start(), window.span.end(), meta.corpus_since, meta.as_of);
    if since >= end {
        warn(format_args!(
            "the window starts at {since}, but the corpus ends at {end}; give --since"
        ));
    } else if until >= end.saturating_add(86_400) {
        warn(format_args!("the corpus ends at {end}, before the window does"));
    }
    if until <= start.start() {
        warn(format_args!("the window ends at {until}, but the corpus begins {start}"));
    } else if since < start.span().end() {
        warn(format_args!(
            "the corpus begins {start}, so all that was seen on that day counts as new"
        ));
    }
    if meta.confidence == answer::Confidence::Warming {
        warn(format_args!(
            "the corpus is warming: with under 90 days since {start}, old names may look new"
        ));
    }
    if let Some(end) = meta.censored_until.filter(|end| since < end.start()) {
        warn(format_args!(
            "names first seen before {end} are censored: many are only renewed certificates"
        ));
    }
    warn_of_unbuilt_days(meta);
    for (source, days) in &window.gaps {
        warn(format_args!("{source} lacks {}", runs(days)));
    }
    for (source, end) in &window.sources_ended {
        warn(format_args!("{source} has no data from {end} on"));
    }
    if window.suspect_hidden > 0 {
        let rows = count(window.suspect_hidden, "suspect row");
        stderr::note(format_args!("Left out {rows}; --suspect include shows them."));
    }
}

pub(crate) fn warn_of_unbuilt_days(meta: &Meta) {
    if let Some(window) = meta.window.as_ref().filter(|it| !it.unbuilt_days.is_empty()) {
        let days = runs(&window.unbuilt_days);
        warn(format_args!(
            "rows may be missing, provisional or not new until `dpk compact` has built {days}"
        ));
    }
}
