//! The filters of `dpk ip` and `dpk cnames`.

use dpk::{Month, Name};
use dpk_reader::answer::PairRow;
use dpk_reader::search::PairSearch;

use crate::args::parent;

#[derive(Debug, clap::Args)]
pub(crate) struct PairArgs {
    /// The month, as YYYY-MM [default: the newest]
    #[arg(long, value_parser = Month::parse_typed)]
    month: Option<Month>,
    /// Only the names at or below this domain or suffix; may be repeated
    #[arg(long, value_name = "NAME", value_parser = parent, value_delimiter = ',')]
    #[arg(visible_alias = "apex-domain")]
    under: Vec<Name>,
    /// Of those, only the names below this suffix; may be repeated
    #[arg(long = "suffix", value_name = "SUFFIX", value_parser = parent, value_delimiter = ',')]
    #[arg(visible_alias = "tld")]
    suffixes: Vec<Name>,
}

impl PairArgs {
    pub(crate) fn search<R: PairRow>(&self, scope: R::Scope) -> PairSearch<R> {
        let mut search = PairSearch::of(scope);
        search.month = self.month;
        search.under = self.under.clone();
        search.suffixes = self.suffixes.clone();
        search
    }
}
