//! The flags that say how much of a query's rows is printed, and in which format.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use dpk::{Name, Result};
use dpk_reader::answer::Meta;
use dpk_reader::blocking::{Corpus, Rows};
use dpk_reader::blocklist::Heading;
use dpk_reader::encode::{Format, View};
use dpk_reader::hunt::Hunt;
use dpk_reader::search::Search;
use dpk_reader::{Cursor, QueryBuilder, QueryRow};

use crate::args::{now, parent};
use crate::output::{Destination, Stdout, Table};
use crate::stderr;
use crate::store::Cached;

/// The format of a list of names, which may be a blocklist.
#[derive(Debug, clap::Args)]
pub(crate) struct ListFormatArgs {
    /// How to print the answer
    #[arg(long, ignore_case = true, default_value_t = Format::Txt, value_parser = any_format())]
    pub(crate) format: Format,
    /// The name under which an RPZ will be loaded [default: any of up to 32 characters]
    #[arg(long, value_name = "NAME", value_parser = parent)]
    rpz_zone: Option<Name>,
    /// The title in a blocklist's comments [default: what it lists]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
}

impl ListFormatArgs {
    /// A table of rows of `corpus`, which were chosen by `hunt` if there is one.
    pub(crate) fn table<V: View, W: Destination>(
        &self,
        view: V,
        corpus: &Corpus<Cached>,
        hunt: Option<&Hunt>,
        out: W,
    ) -> Result<Table<V, W>> {
        let mut table = Table::new(view, self.format, out);
        if self.format.is_blocklist() {
            let list = corpus.suffix_list()?;
            let now = now()?;
            table =
                table.with(|encoder| encoder.rpz(self.rpz_zone.as_ref(), now).suffix_list(list));
            if let Some(hunt) = hunt {
                table = table.with(|encoder| encoder.allow_excluded(hunt));
            }
        }
        Ok(table)
    }

    /// The same for a list that stands by itself, so that a blocklist has a heading. `subject` says what
    /// it lists.
    pub(crate) fn whole_table<V: View>(
        &self,
        view: V,
        corpus: &Corpus<Cached>,
        hunt: Option<&Hunt>,
        subject: &str,
    ) -> Result<Table<V>> {
        let title = self.title.as_deref().unwrap_or(subject);
        let heading = Heading::new(title, now()?, corpus.digest());
        let table = self.table(view, corpus, hunt, Stdout::for_rows())?;
        Ok(table.with(|encoder| encoder.heading(heading)))
    }
}

fn any_format() -> impl TypedValueParser<Value = Format> {
    let formats = [
        (Format::Txt, "One name a line"),
        (
            Format::Json,
            "One document: the rows under \"data\", and what they rest on under \"meta\"",
        ),
        (Format::Ndjson, "One JSON row a line"),
        (Format::Csv, "A table with a header line"),
        (Format::Hosts, "A hosts file, which blocks each name alone"),
        (Format::Adblock, "An adblock list, which blocks each name and all below it"),
        (Format::Rpz, "A response policy zone, which does too"),
        (Format::Dnsmasq, "A configuration file of dnsmasq, which does too"),
        (Format::Unbound, "Local zones of unbound, which do too"),
        (Format::Wildcard, "Lines of *.name, which do too"),
    ];
    let values = formats.map(|(format, help)| PossibleValue::new(format.as_str()).help(help));
    PossibleValuesParser::new(values).try_map(|text| text.to_ascii_lowercase().parse::<Format>())
}

#[derive(Debug, clap::Args)]
pub(crate) struct PageArgs {
    /// Stop after this many rows
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Go on from where a --limit stopped
    #[arg(long)]
    pub(crate) cursor: Option<Cursor>,
}

impl PageArgs {
    /// The rows of `query`, from the cursor on if there is one.
    pub(crate) fn rows<Q: Search>(
        &self,
        query: &QueryBuilder<Corpus<Cached>, Q>,
    ) -> Result<Rows<Cached, Q::Row>> {
        match &self.cursor {
            Some(cursor) => query.rows_from(cursor),
            None => query.rows(),
        }
    }

    /// Prints `rows` up to the limit, and returns what they rest on.
    pub(crate) fn print<R: QueryRow>(
        &self,
        rows: Rows<Cached, R>,
        table: Table<impl View<Row = R>>,
    ) -> Result<Meta> {
        self.print_and_count(rows, table).map(|(meta, _)| meta)
    }

    /// As [`print`](Self::print), but also returns how many rows there were.
    pub(crate) fn print_and_count<R: QueryRow>(
        &self,
        rows: Rows<Cached, R>,
        mut table: Table<impl View<Row = R>>,
    ) -> Result<(Meta, usize)> {
        let limit = self.limit.unwrap_or(usize::MAX);
        let mut rows = rows.expecting(limit);
        let mut count = 0;
        while count < limit
            && let Some(row) = rows.next_ref()?
        {
            table.push(row)?;
            count += 1;
        }
        let meta = rows.meta();
        table.finish(&meta)?;
        Ok((meta, count))
    }
}

/// Says how to go on, if a limit has left rows unprinted.
pub(crate) fn note_cursor(meta: &Meta) {
    if let Some(cursor) = &meta.next_cursor {
        stderr::note(format_args!("Stopped at the limit. To go on: --cursor {cursor}"));
    }
}
