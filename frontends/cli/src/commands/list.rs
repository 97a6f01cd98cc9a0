//! `dpk subdomains` and `dpk names`.

use dpk::source::SourceId;
use dpk::{Result, Timestamp};
use dpk_reader::answer::Host;
use dpk_reader::blocking::Query;
use dpk_reader::{Cursor, Inclusion, TimeBasis};

use crate::args::{one_of, parent, time};
use crate::hunting::HuntArgs;
use crate::names_out::{ListFormatArgs, NameView};
use crate::store::{Cached, QueryArgs};
use crate::{Exit, input, stderr, views};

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
    /// A name, a domain or a suffix such as co.uk
    #[arg(long, value_name = "NAME")]
    under: String,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Debug, clap::Args)]
struct ListArgs {
    #[command(flatten)]
    store: QueryArgs,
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
    /// Stop after this many names
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Go on from where a --limit stopped
    #[arg(long)]
    cursor: Option<Cursor>,
    #[command(flatten)]
    output: ListFormatArgs,
    #[command(flatten)]
    hunting: HuntArgs,
}

pub(super) fn subdomains(args: &SubdomainsArgs) -> Result<Exit> {
    let names = input::Names::parse(&args.domains)?;
    let corpus = args.list.store.corpus_for(args.list.cursor.as_ref())?;
    let (domains, exit) = names.all()?;
    args.list.print::<views::Subdomains>(corpus.subdomains_of(domains))?;
    Ok(exit)
}

pub(super) fn names(args: &NamesArgs) -> Result<Exit> {
    let under = parent(&args.under).map_err(|error| error.context("--under"))?;
    args.list.print::<views::Names>(
        args.list.store.corpus_for(args.list.cursor.as_ref())?.names_under(&under),
    )?;
    Ok(Exit::Success)
}

impl ListArgs {
    fn print<V: NameView<Row = Host>>(&self, query: Query<Cached>) -> Result<()> {
        let query = self.since.into_iter().fold(query, Query::since);
        let query = self.until.into_iter().fold(query, Query::until).basis(self.basis);
        let query = query.sources(self.sources.iter().cloned()).wildcards(self.wildcards);
        let query = self.hunting.hunt()?.iter().fold(query, Query::hunt);
        let mut rows = match &self.cursor {
            Some(cursor) => query.rows_from(cursor)?,
            None => query.rows()?,
        };
        stderr::warn_of_failed_sources(&rows.meta());

        let mut table = self.output.start::<V>()?;
        for _ in 0..self.limit.unwrap_or(u64::MAX) {
            let Some(host) = rows.next_ref()? else { break };
            table.push(host)?;
        }
        let meta = rows.meta();
        table.finish(&meta)?;
        stderr::warn_of_missing_packs(&meta);
        stderr::note_cursor(&meta);
        Ok(())
    }
}
