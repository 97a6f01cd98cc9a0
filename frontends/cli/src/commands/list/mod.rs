//! `dpk subdomains`, `dpk names` and `dpk domains`.

mod counts;

use dpk::Result;
use dpk_reader::TimeBasis;
use dpk_reader::answer::{Host, Meta};
use dpk_reader::blocking::{Corpus, Query};
use dpk_reader::encode::{Domains, Format, Subdomains, View, Whole};
use dpk_reader::search::{NameKind, NameScope, NameSearch};
use indicatif::HumanBytes;

use self::counts::CountArgs;
use crate::args::parent;
use crate::list_output::{ListFormatArgs, PageArgs, note_cursor};
use crate::search::{HuntArgs, NameArgs};
use crate::store::{Cached, QueryArgs};
use crate::{Exit, input, output, stderr, waiting, warnings};

/// A query that reads less than this of a registry is not worth a word.
const BROAD_BYTES: u64 = 4 << 20;
/// Each parent may cost the estimate a round trip, and a long list of them is of small domains.
const MAX_ESTIMATED_PARENTS: usize = 8;

#[derive(Debug, clap::Args)]
pub(crate) struct SubdomainsArgs {
    /// Domains, or - to read them from stdin
    #[arg(required = true, value_name = "DOMAIN")]
    domains: Vec<String>,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct NamesArgs {
    /// Only this name, domain or suffix and what is below it; may be repeated [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    under: Vec<String>,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Debug, clap::Args)]
struct ListArgs {
    #[command(flatten)]
    store: QueryArgs,
    #[command(flatten)]
    filters: NameArgs,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    counting: CountArgs,
    #[command(flatten)]
    output: ListFormatArgs,
    #[command(flatten)]
    hunting: HuntArgs,
}

pub(super) fn subdomains(args: &SubdomainsArgs) -> Result<Exit> {
    let names = input::Names::parse(&args.domains, &args.list.hunting.lists)?;
    // The corpus is opened before stdin is read, so that a bad store fails at once.
    let corpus = args.list.corpus()?;
    let (domains, exit) = names.all()?;
    let search = args.list.search(NameKind::Hosts, NameScope::Below(domains.into()))?;
    args.list.print(&corpus, search, Subdomains)?;
    Ok(exit)
}

pub(super) fn names(args: &NamesArgs) -> Result<Exit> {
    args.print(NameKind::Hosts, Whole::default())
}

pub(super) fn domains(args: &NamesArgs) -> Result<Exit> {
    args.print(NameKind::Domains, Domains)
}

impl NamesArgs {
    fn print(&self, kind: NameKind, view: impl View<Row = Host>) -> Result<Exit> {
        let parents = self.under.iter().map(|text| parent(text)).collect::<Result<_>>();
        let scope = NameScope::under_or_all(parents.map_err(|error| error.context("--under"))?);
        let search = self.list.search(kind, scope)?;
        self.list.print(&self.list.corpus()?, search, view)?;
        Ok(Exit::Success)
    }
}

impl ListArgs {
    fn corpus(&self) -> Result<Corpus<Cached>> {
        self.store.corpus_for(self.page.cursor.as_ref())
    }

    fn search(&self, kind: NameKind, scope: NameScope) -> Result<NameSearch> {
        let mut search = self.filters.search(kind, scope);
        search.hunt = self.hunting.hunt()?;
        Ok(search)
    }

    fn print(
        &self,
        corpus: &Corpus<Cached>,
        search: NameSearch,
        view: impl View<Row = Host>,
    ) -> Result<()> {
        warn_of_open_last_sighting(&search);
        let query = corpus.query(search);
        let rows = self.page.rows(&query)?;
        warnings::before_names(&rows.meta());
        self.announce_if_broad(&query)?;

        let meta = if self.counting.is_on() {
            self.counting.print(&query, self.output.format, self.page.limit)?
        } else if self.output.format == Format::Txt && self.page.limit.is_none() {
            output::print_names(rows)?
        } else {
            let NameSearch { kind, hunt, .. } = query.search();
            let table = self.output.whole_table(view, corpus, hunt.as_ref(), kind.title())?;
            self.page.print(rows, table)?
        };
        warnings::missing_packs(&meta);
        note_cursor(&meta);
        self.note_if_regex_was_meant(&meta);
        Ok(())
    }

    /// Says how much of a registry `query` is about to read, if that is much.
    fn announce_if_broad(&self, query: &Query<Cached>) -> Result<()> {
        let NameSearch { scope, hunt, .. } = query.search();
        let ends_early = self.page.limit.is_some() && hunt.is_none() && !self.counting.is_on();
        let parents = scope.parents().unwrap_or_default();
        if stderr::is_quiet()
            || !self.store.is_registry()
            || ends_early
            || parents.len() > MAX_ESTIMATED_PARENTS
        {
            return Ok(());
        }
        let bytes = query.bytes_to_read()?;
        if bytes >= BROAD_BYTES {
            stderr::note(format_args!(
                "This query reads up to about {} of packs.",
                HumanBytes(bytes)
            ));
            waiting::expect_bytes(bytes);
        }
        Ok(())
    }

    fn note_if_regex_was_meant(&self, meta: &Meta) {
        let has_rows = !meta.sources_used.is_empty();
        if !has_rows && self.hunting.has_pattern_like_regex() {
            stderr::note(
                "Nothing matched. In --match a dot is only a dot; --regex takes a regular expression.",
            );
        }
    }
}

/// A day overlaps any window that ends on it, so this search keeps all that was seen on that day.
fn warn_of_open_last_sighting(search: &NameSearch) {
    let ends_within_a_day = search.until.is_some_and(|until| until != until.day().start());
    if search.basis == TimeBasis::Last && ends_within_a_day {
        stderr::warn(
            "--until keeps names that were last seen at any time of its day; for those that are \
             surely gone, use --gone-since",
        );
    }
}
