//! `dpk ip` and `dpk cnames`.

use dpk::{Month, Name, Network, Result};
use dpk_reader::answer::{Alias, Meta, PairRow};
use dpk_reader::encode::{Addresses, View, Whole};
use dpk_reader::search::{AddressScope, AliasScope};

use crate::args::parent;
use crate::list_output::{PageArgs, note_cursor};
use crate::output::{FormatArgs, Stdout, Table};
use crate::search::PairArgs;
use crate::store::QueryArgs;
use crate::text::spaced;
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
    #[command(flatten)]
    filters: PairArgs,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn ip(args: &IpArgs) -> Result<Exit> {
    args.list.print(AddressScope::Network(args.network), Addresses::of(args.network))
}

pub(super) fn cnames(args: &CnamesArgs) -> Result<Exit> {
    let target = args.target.clone();
    let scope = if args.below { AliasScope::Under(target) } else { AliasScope::Target(target) };
    args.list.print(scope, Whole::<Alias>::default())
}

impl ListArgs {
    fn print<R: PairRow>(&self, scope: R::Scope, view: impl View<Row = R>) -> Result<Exit> {
        let corpus = self.store.corpus_for(self.page.cursor.as_ref())?;
        let query = corpus.query(self.filters.search::<R>(scope));
        let rows = self.page.rows(&query)?;
        let table = Table::new(view, self.output.format, Stdout::for_rows());
        let (meta, count) = self.page.print_and_count(rows, table)?;
        if query.search().month.is_none() {
            note_month(&meta, query.months(), count > 0);
        }
        note_cursor(&meta);
        Ok(Exit::Success)
    }
}

/// Says which month answered, and which of `months` were not searched.
fn note_month(meta: &Meta, months: impl Iterator<Item = Month>, has_rows: bool) {
    let Some(month) = meta.month else { return };
    let mut note = format!("This is {month}, from {}.", spaced(&meta.sources_used));
    let others = spaced(months.filter(|&other| other != month));
    if !others.is_empty() {
        note += &format!(" Not searched, but there for --month: {others}.");
    }
    // Silence would pass for "no month has it".
    if has_rows || others.is_empty() { stderr::note(note) } else { stderr::warn(note) }
}

/// Parses an address or a block. An IPv6 address may have the brackets that it has in a URL.
fn network(text: &str) -> Result<Network> {
    text.trim().trim_start_matches('[').trim_end_matches(']').parse()
}
