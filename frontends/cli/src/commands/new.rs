//! `dpk new`.

use std::io::{self, Write};

use dpk::feed::SuffixCount;
use dpk::record::Confidence;
use dpk::source::SourceId;
use dpk::{Error, ErrorKind, Name, Result, Timestamp};
use dpk_reader::answer::{self, Arrival, Meta};
use dpk_reader::blocking::FeedQuery;
use dpk_reader::{BasisFilter, Cursor, Inclusion, Order};
use serde::Serialize;

use crate::Exit;
use crate::args::{now, one_of, parent, time};
use crate::output::{FormatArgs, Stdout, Table, View};
use crate::stderr::{self, count, warn};
use crate::store::{Cached, QueryArgs};
use crate::views::{cells, runs, spaced};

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
    /// What to list
    #[arg(long, value_enum, ignore_case = true, default_value_t = Kind::Registrable)]
    kind: Kind,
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
    output: FormatArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Kind {
    /// Registrable domains
    #[value(aliases = ["domain", "domains"])]
    Registrable,
    /// Host names
    #[value(aliases = ["name", "names"])]
    Fqdn,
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
        let corpus = self.store.corpus_for(self.cursor.as_ref())?;
        let query = match self.kind {
            Kind::Registrable => corpus.new_domains(),
            Kind::Fqdn => corpus.new_names(),
        };
        let query = self.suffix.iter().fold(query, FeedQuery::suffix);
        Ok((self.under.iter().fold(query, FeedQuery::under).since(since).until(until))
            .basis(self.basis)
            .sources(self.sources.iter().cloned())
            .min_confidence(self.min_confidence.and_then(Confidence::new))
            .suspect(self.suspect)
            .provisional(self.provisional)
            .order(self.order))
    }

    fn print_rows(&self, query: &FeedQuery<Cached>) -> Result<Meta> {
        let rows = self.cursor.as_ref().map_or_else(|| query.rows(), |it| query.rows_from(it))?;
        let limit = self.limit.unwrap_or(usize::MAX);
        let mut rows = rows.expecting(limit);
        let mut table = Table::<Arrivals>::new(self.output.format, Stdout::for_rows())?;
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
        let answer = query.count_by_suffix()?;
        let mut counts = Vec::from_iter(answer.data);
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(count.new));
        let mut table = Table::<Counts>::new(self.output.format, Stdout::for_rows())?;
        counts.iter().take(self.limit.unwrap_or(usize::MAX)).try_for_each(|row| table.push(row))?;
        table.finish(&answer.meta)?;
        if let Some(more @ 1..) = self.limit.map(|limit| counts.len().saturating_sub(limit)) {
            stderr::note(format_args!("--limit left out {more} of {} suffixes.", counts.len()));
        }
        Ok(answer.meta)
    }
}

fn warn_of_what_misleads(meta: &Meta) {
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
    if !window.unbuilt_days.is_empty() {
        warn(format_args!(
            "rows may be missing, provisional or not new until `dpk compact` has built {}",
            runs(&window.unbuilt_days)
        ));
    }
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

fn order(text: &str) -> Result<Order> {
    let text = text.to_ascii_lowercase();
    let order = format!("first_seen.{text}").parse().or_else(|_| text.parse());
    order.map_err(|_| Error::new(ErrorKind::InvalidArgument, "the orders are desc and asc"))
}

struct Arrivals;

impl View for Arrivals {
    type Row = Arrival;
    const COLUMNS: &[&str] =
        &["domain", "first_seen", "first_seen_precision", "basis", "sources", "flags", "class"];

    #[inline]
    fn text(arrival: &Arrival, out: &mut impl Write) -> io::Result<()> {
        out.write_all(arrival.name.as_str().as_bytes())?;
        out.write_all(b"\n")
    }

    fn json(arrival: &Arrival) -> impl Serialize {
        arrival
    }

    fn cells(it: &Arrival) -> Vec<String> {
        let (bases, sources, flags) =
            (spaced(&it.bases), spaced(&it.sources), spaced(it.flag_names()));
        cells([
            &it.name,
            &it.first_seen,
            &it.first_seen.precision(),
            &bases,
            &sources,
            &flags,
            &it.class,
        ])
    }
}

struct Counts;

impl View for Counts {
    type Row = (String, SuffixCount);
    const COLUMNS: &[&str] = &["suffix", "new", "suspect", "by_source"];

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
