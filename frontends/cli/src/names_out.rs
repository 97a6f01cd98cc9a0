//! A list of names on stdout: as a table, or as a blocklist.

use std::io::{BufWriter, Write};

use dpk::{Name, Result};
use dpk_reader::answer::Meta;
use dpk_reader::blocklist::Blocklist;

use crate::args::{now, parent};
use crate::output::{Format, Stdout, Table, View, failed};
use crate::stderr::{self, count};

/// How many of the names that are left out are shown.
const SHOWN: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum ListFormat {
    /// One name a line
    Txt,
    /// One document: the rows under "data", and what they rest on under "meta"
    Json,
    /// One JSON row a line
    Ndjson,
    /// A table with a header line
    Csv,
    /// A hosts file, which blocks each name alone
    Hosts,
    /// An adblock list, which blocks each name and all below it
    Adblock,
    /// A response policy zone, which does too
    Rpz,
}

#[derive(Debug, clap::Args)]
pub(crate) struct ListFormatArgs {
    /// How to print the answer
    #[arg(long, value_enum, ignore_case = true, default_value_t = ListFormat::Txt)]
    format: ListFormat,
    /// The name under which an RPZ will be loaded [default: any of up to 32 characters]
    #[arg(long, value_name = "NAME", value_parser = parent)]
    rpz_zone: Option<Name>,
}

/// A [`View`] whose rows are of a name each.
pub(crate) trait NameView: View {
    fn name(row: &Self::Row) -> &Name;
}

pub(crate) enum NameList<V> {
    Table(Table<V>),
    Rules { list: Blocklist, out: BufWriter<Stdout>, left_out: u64 },
}

impl ListFormatArgs {
    /// The format, unless it is a blocklist's.
    pub(crate) fn table(&self) -> Option<Format> {
        match self.format {
            ListFormat::Txt => Some(Format::Txt),
            ListFormat::Json => Some(Format::Json),
            ListFormat::Ndjson => Some(Format::Ndjson),
            ListFormat::Csv => Some(Format::Csv),
            ListFormat::Hosts | ListFormat::Adblock | ListFormat::Rpz => None,
        }
    }

    /// Whether more rows can follow at any time.
    pub(crate) fn is_open_ended(&self) -> bool {
        !matches!(self.format, ListFormat::Json | ListFormat::Rpz)
    }

    pub(crate) fn start<V: NameView>(&self) -> Result<NameList<V>> {
        let list = match (self.table(), self.format) {
            (Some(format), _) => {
                return Table::new(format, Stdout::for_rows()).map(NameList::Table);
            }
            (_, ListFormat::Hosts) => Blocklist::hosts(),
            (_, ListFormat::Adblock) => Blocklist::adblock(),
            _ => Blocklist::rpz(self.rpz_zone.as_ref(), now()?),
        };
        let mut out = Stdout::for_rows().buffered();
        write!(out, "{}", list.header()).map_err(failed)?;
        Ok(NameList::Rules { list, out, left_out: 0 })
    }
}

impl<V: NameView> NameList<V> {
    #[inline]
    pub(crate) fn push(&mut self, row: &V::Row) -> Result<()> {
        match self {
            Self::Table(table) => table.push(row),
            Self::Rules { list, out, left_out } => match list.rule(V::name(row)) {
                Ok(rule) => write!(out, "{rule}").map_err(failed),
                Err(why) => {
                    *left_out += 1;
                    if *left_out <= SHOWN {
                        stderr::warn_always(format_args!("left out: {why}"));
                    }
                    Ok(())
                }
            },
        }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        match self {
            Self::Table(table) => table.flush(),
            Self::Rules { out, .. } => out.flush().map_err(failed),
        }
    }

    pub(crate) fn finish(mut self, meta: &Meta) -> Result<()> {
        match self {
            Self::Table(table) => return table.finish(meta),
            Self::Rules { left_out, .. } if left_out > SHOWN => {
                stderr::warn_always(format_args!("left out {} in all", count(left_out, "name")));
            }
            Self::Rules { .. } => {}
        }
        self.flush()
    }
}
