//! `dpk new`.

use std::io::{self, Write};

use dpk::feed::SuffixCount;
use dpk::{Result, Timestamp};
use dpk_reader::answer::Meta;
use dpk_reader::blocking::FeedQuery;
use dpk_reader::{Cursor, Order};
use serde::Serialize;

use crate::args::{now, time, usage};
use crate::feed::{FeedArgs, warn_of_what_misleads};
use crate::hunting::HuntArgs;
use crate::names_out::ListFormatArgs;
use crate::output::{Stdout, Table, View};
use crate::store::{Cached, QueryArgs};
use crate::text::{cells, spaced};
use crate::views::Arrivals;
use crate::{Exit, stderr};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: QueryArgs,
    /// The window's start: a day, an RFC 3339 time, or an age such as 6h or 7d [default: a day before
    /// its end]
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// The window's end, which is left out; a day means its first second [default: now]
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    #[command(flatten)]
    feed: FeedArgs,
    /// The latest first (desc) or the earliest (asc)
    #[arg(long, default_value = "desc", value_parser = order)]
    order: Order,
    /// Stop after this many rows
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Go on from where a --limit stopped
    #[arg(long)]
    cursor: Option<Cursor>,
    /// Count the rows of each suffix instead, suspect ones included
    #[arg(long, conflicts_with_all = ["cursor", "order", "suspect"])]
    count: bool,
    #[command(flatten)]
    output: ListFormatArgs,
    #[command(flatten)]
    hunting: HuntArgs,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let query = args.query()?;
    let meta = if args.count { args.print_counts(&query) } else { args.print_rows(&query) }?;
    warn_of_what_misleads(&meta);
    Ok(Exit::Success)
}

impl Args {
    fn query(&self) -> Result<FeedQuery<Cached>> {
        let until = self.until.map_or_else(now, Ok)?;
        let since = self.since.unwrap_or(until.saturating_add(-86_400));
        let hunt = self.hunting.hunt()?;
        let query = self.feed.query(&self.store.corpus_for(self.cursor.as_ref())?, hunt.as_ref());
        Ok(query.since(since).until(until).order(self.order))
    }

    fn print_rows(&self, query: &FeedQuery<Cached>) -> Result<Meta> {
        let rows = self.cursor.as_ref().map_or_else(|| query.rows(), |it| query.rows_from(it))?;
        let limit = self.limit.unwrap_or(usize::MAX);
        let mut rows = rows.expecting(limit);
        let mut table = self.output.start::<Arrivals>()?;
        for _ in 0..limit {
            let Some(arrival) = rows.next_ref()? else { break };
            table.push(arrival)?;
        }
        let meta = rows.meta();
        table.finish(&meta)?;
        stderr::note_cursor(&meta);
        Ok(meta)
    }

    fn print_counts(&self, query: &FeedQuery<Cached>) -> Result<Meta> {
        let format = self.output.table().ok_or_else(|| usage("counts are no blocklist"))?;
        let answer = query.count_by_suffix()?;
        let mut counts = Vec::from_iter(answer.data);
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(count.new));
        let mut table = Table::<Counts>::new(format, Stdout::for_rows())?;
        counts.iter().take(self.limit.unwrap_or(usize::MAX)).try_for_each(|row| table.push(row))?;
        table.finish(&answer.meta)?;
        if let Some(more @ 1..) = self.limit.map(|limit| counts.len().saturating_sub(limit)) {
            stderr::note(format_args!("--limit left out {more} of {} suffixes.", counts.len()));
        }
        Ok(answer.meta)
    }
}

fn order(text: &str) -> Result<Order> {
    let text = text.to_ascii_lowercase();
    let order = format!("first_seen.{text}").parse().or_else(|_| text.parse());
    order.map_err(|_| usage("the orders are desc and asc"))
}

struct Counts;

impl View for Counts {
    type Row = (String, SuffixCount);
    const COLUMNS: &[&str] = &["suffix", "new_registrable", "suspect", "by_source"];

    fn text((suffix, count): &Self::Row, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}\t{}", count.new, suffix.escape_debug())
    }

    fn json((suffix, count): &Self::Row) -> impl Serialize {
        #[derive(Serialize)]
        struct Row<'a> {
            suffix: &'a str,
            #[serde(flatten)]
            count: &'a SuffixCount,
        }
        Row { suffix, count }
    }

    fn cells((suffix, count): &Self::Row) -> Vec<String> {
        let by_source =
            spaced(count.by_source.iter().map(|(source, rows)| format!("{source}:{rows}")));
        cells([suffix, &count.new, &count.suspect, &by_source])
    }
}
