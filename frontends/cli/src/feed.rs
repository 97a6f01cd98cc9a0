//! What `dpk new` and `dpk watch` share: the feed's filters, and its warnings.

use dpk::Name;
use dpk::record::Confidence;
use dpk::source::SourceId;
use dpk_reader::answer::{Caveat, Meta};
use dpk_reader::blocking::{Corpus, FeedQuery};
use dpk_reader::hunt::Hunt;
use dpk_reader::{BasisFilter, Inclusion};

use crate::args::{one_of, parent};
use crate::stderr::{self, count, warn};
use crate::store::Cached;
use crate::text::runs;

#[derive(Debug, clap::Args)]
pub(crate) struct FeedArgs {
    /// What to list
    #[arg(long, value_enum, ignore_case = true, default_value_t = Kind::Registrable)]
    pub(crate) kind: Kind,
    /// Only domains of exactly this suffix, such as xyz or co.uk; of names, all below it
    #[arg(long, value_parser = parent)]
    suffix: Option<Name>,
    /// Only this name and those below it
    #[arg(long, value_name = "NAME", value_parser = parent)]
    under: Option<Name>,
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
        let query = self.under.iter().fold(query, FeedQuery::under);
        let level = self.min_confidence.and_then(Confidence::new);
        let query = level.into_iter().fold(query, FeedQuery::min_confidence);
        (hunt.into_iter().fold(query, FeedQuery::hunt).basis(self.basis))
            .sources(self.sources.iter().cloned())
            .suspect(self.suspect)
            .provisional(self.provisional)
    }
}

pub(crate) fn warn_of_what_misleads(meta: &Meta) {
    stderr::warn_of_failed_sources(meta);
    stderr::warn_of_missing_packs(meta);
    let Some(window) = &meta.window else { return };
    for caveat in meta.caveats() {
        let advice = if matches!(caveat, Caveat::AfterCorpus(_)) { "; give --since" } else { "" };
        warn(format_args!("{caveat}{advice}"));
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
