//! `dpk ip` and `dpk cnames`.

use std::io::{self, Write};

use dpk::{Month, Name, Network, Result};
use dpk_reader::Cursor;
use dpk_reader::answer::{Alias, PairRow, Resolution, Tabular};
use dpk_reader::blocking::PairQuery;
use serde::Serialize;

use crate::args::parent;
use crate::output::{FormatArgs, Stdout, Table, View};
use crate::store::{Cached, QueryArgs};
use crate::text::{cells_of, spaced};
use crate::{Exit, stderr};

#[derive(Debug, clap::Args)]
pub(crate) struct IpArgs {
    /// An IPv4 or IPv6 address, or a block such as 192.0.2.0/24
    #[arg(value_name = "ADDRESS_OR_CIDR", value_parser = network)]
    network: Network,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct CnamesArgs {
    /// The name that is pointed at
    #[arg(value_parser = parent)]
    target: Name,
    /// Also what points at any name below it
    #[arg(long)]
    below: bool,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Debug, clap::Args)]
struct ListArgs {
    #[command(flatten)]
    store: QueryArgs,
    /// The month, as YYYY-MM [default: the newest]
    #[arg(long, value_parser = Month::parse_typed)]
    month: Option<Month>,
    /// Only the names at or below this domain or suffix; may be repeated
    #[arg(long, value_name = "NAME", value_parser = parent, value_delimiter = ',')]
    #[arg(visible_alias = "apex-domain")]
    under: Vec<Name>,
    /// Of those, only the names below this suffix; may be repeated
    #[arg(long, value_name = "SUFFIX", value_parser = parent, value_delimiter = ',')]
    #[arg(visible_alias = "tld")]
    suffix: Vec<Name>,
    /// Stop after this many rows
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Go on from where a --limit stopped
    #[arg(long)]
    cursor: Option<Cursor>,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn ip(IpArgs { network, list }: &IpArgs) -> Result<Exit> {
    let query = list.store.corpus_for(list.cursor.as_ref())?.ip(*network);
    if network.is_single() {
        list.print::<Resolutions<false>>(query)
    } else {
        list.print::<Resolutions<true>>(query)
    }
}

pub(super) fn cnames(CnamesArgs { target, below, list }: &CnamesArgs) -> Result<Exit> {
    let corpus = list.store.corpus_for(list.cursor.as_ref())?;
    list.print::<Aliases>(if *below { corpus.cnames_below(target) } else { corpus.cnames(target) })
}

impl ListArgs {
    fn print<V: View<Row: PairRow>>(&self, query: PairQuery<Cached, V::Row>) -> Result<Exit> {
        let query = self.under.iter().fold(query, PairQuery::under);
        let query = self.suffix.iter().fold(query, PairQuery::suffix);
        let query = self.month.into_iter().fold(query, PairQuery::month);
        let mut rows =
            self.cursor.as_ref().map_or_else(|| query.rows(), |it| query.rows_from(it))?;
        let mut table = Table::<V>::new(self.output.format, Stdout::for_rows())?;
        for _ in 0..self.limit.unwrap_or(u64::MAX) {
            let Some(row) = rows.next_ref()? else { break };
            table.push(row)?;
        }
        let meta = rows.meta();
        table.finish(&meta)?;
        if let Some(month) = meta.month.filter(|_| self.month.is_none()) {
            let others = Vec::from_iter(query.months().filter(|&it| it != month));
            let choice = if others.is_empty() {
                String::new()
            } else {
                format!(" Not searched, but there for --month: {}.", spaced(others))
            };
            stderr::note(format_args!(
                "This is {month}, from {}.{choice}",
                spaced(&meta.sources_used)
            ));
        }
        stderr::note_cursor(&meta);
        Ok(Exit::Success)
    }
}

fn network(text: &str) -> Result<Network> {
    text.trim().trim_start_matches('[').trim_end_matches(']').parse()
}

struct Resolutions<const OF_BLOCK: bool>;

impl<const OF_BLOCK: bool> View for Resolutions<OF_BLOCK> {
    type Row = Resolution;
    const COLUMNS: &[&str] = Resolution::COLUMNS;

    fn text(row: &Resolution, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}", row.name)
    }

    fn json(row: &Resolution) -> impl Serialize {
        row.as_row(OF_BLOCK)
    }

    fn cells(row: &Self::Row) -> Vec<String> {
        cells_of(row)
    }
}

struct Aliases;

impl View for Aliases {
    type Row = Alias;
    const COLUMNS: &[&str] = Alias::COLUMNS;

    fn text(row: &Alias, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}", row.name)
    }

    fn json(row: &Alias) -> impl Serialize {
        row
    }

    fn cells(row: &Self::Row) -> Vec<String> {
        cells_of(row)
    }
}
