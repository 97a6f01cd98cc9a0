//! The filters of `dpk subdomains` and `dpk names`.

use dpk::Timestamp;
use dpk::source::SourceId;
use dpk_reader::search::{NameScope, NameSearch};
use dpk_reader::{Inclusion, TimeBasis};

use crate::args::{one_of, time};

#[derive(Debug, clap::Args)]
pub(crate) struct NameArgs {
    /// The window's start: a day, an RFC 3339 time, or an age such as 6h or 7d
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// The window's end, which is left out; a day means its first second
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    /// The sighting that must lie in the window
    #[arg(long, default_value_t, ignore_case = true)]
    #[arg(value_parser = one_of(TimeBasis::ALL, TimeBasis::as_str))]
    basis: TimeBasis,
    /// Only names that this source saw; may be repeated
    #[arg(long = "source", value_name = "ID", value_delimiter = ',')]
    sources: Vec<SourceId>,
    /// What to do with names seen as *.name
    #[arg(long, default_value_t, ignore_case = true)]
    #[arg(value_parser = one_of(Inclusion::ALL, Inclusion::as_str))]
    wildcards: Inclusion,
}

impl NameArgs {
    pub(crate) fn search(&self, scope: NameScope) -> NameSearch {
        let mut search = NameSearch::default();
        search.scope = scope;
        search.since = self.since;
        search.until = self.until;
        search.basis = self.basis;
        search.sources = self.sources.iter().cloned().collect();
        search.wildcards = self.wildcards;
        search
    }
}
