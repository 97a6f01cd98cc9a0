//! `dpk watch`.

mod outlet;
mod pipe;
mod searches;
mod state;
mod webhook;

use std::collections::HashSet;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use dpk::{Error, ErrorKind, Result, Timestamp};
use dpk_reader::answer::Meta;
use dpk_reader::blocking::{Corpus, Rows};
use dpk_reader::encode::{Format, Subdomains, View, Whole};
use dpk_reader::search::NameSearch;
use dpk_reader::{QueryRow, WhichRoot};

use self::outlet::{Delivery, Outlet, OutletArgs, Spool};
use self::searches::Watchable;
use self::state::State;
use crate::args::{duration, time, usage};
use crate::list_output::ListFormatArgs;
use crate::output::Table;
use crate::search::{FeedArgs, HuntArgs};
use crate::store::{Cached, UnionArgs};
use crate::{Exit, files, input, stderr, warnings};

#[derive(Debug, clap::Args)]
#[command(mut_arg("root", |arg| arg.hide(true)))]
pub(crate) struct Args {
    /// Watch the names below these domains, or - to read them from stdin [default: all new domains]
    #[arg(value_name = "PARENT", conflicts_with = "FeedArgs")]
    parents: Vec<String>,
    /// Where this watch keeps its place
    #[arg(long, value_name = "FILE")]
    state: PathBuf,
    /// Look once and end, as from cron
    #[arg(long)]
    once: bool,
    /// How long to wait between looks
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = duration)]
    #[arg(conflicts_with = "once")]
    interval: Duration,
    /// How far to look back for a new watch, or a new rule or parent of one [default: not at all]
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    #[command(flatten)]
    feed: FeedArgs,
    #[command(flatten)]
    output: ListFormatArgs,
    #[command(flatten)]
    outlet: OutletArgs,
    #[command(flatten)]
    store: UnionArgs,
    #[command(flatten)]
    hunting: HuntArgs,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    if args.interval.is_zero() {
        return Err(usage("--interval must be more than 0"));
    }
    let hunt = args.hunting.hunt()?;
    if args.parents.is_empty() {
        let mut search = args.feed.search(args.output.format);
        search.hunt = hunt;
        return watch(args, search, Whole::default);
    }

    let (parents, exit) = input::Names::parse(&args.parents, &args.hunting.lists)?.all()?;
    if exit != Exit::Success {
        // To go on would move the state past the names of the parent that could not be read.
        return Ok(exit);
    }
    if parents.is_empty() {
        return Err(usage("stdin names no parent, so there is nothing to watch"));
    }
    let mut search = NameSearch::subdomains_of(&parents);
    search.hunt = hunt;
    watch(args, search, || Subdomains)
}

/// Delivers what `search` finds in the latest roots, once or for ever.
fn watch<Q: Watchable, V: View<Row = Q::Row>>(
    args: &Args,
    search: Q,
    view: fn() -> V,
) -> Result<Exit> {
    let outlet = args.outlet.open(args)?;
    let state = State::read(&args.state, &search.subject())?;
    // Otherwise every run would deliver the same rows, and only then fail.
    files::check_replaceable(&args.state)?;
    let mut corpus = args.store.latest()?;
    if state.is_none() && args.since.is_none() {
        stderr::note(
            "There is no state yet, so the watch starts from here. --since would look back.",
        );
    }
    if state.as_ref().is_some_and(|state| state.roots().len() != corpus.roots().len()) {
        return Err(usage(format_args!(
            "{} is of another number of stores; give a new --state, and --since to look back",
            args.state.display()
        )));
    }
    let mut watcher = Watcher { args, search, view, outlet, state };

    let mut found = watcher.look(&corpus)?;
    while watcher.deliver(found, &corpus)? == Delivery::Done && !args.once {
        (corpus, found) = watcher.look_again(&corpus)?;
    }
    Ok(Exit::Success)
}

struct Watcher<'a, Q, V> {
    args: &'a Args,
    search: Q,
    view: fn() -> V,
    outlet: Outlet,
    /// What has been delivered so far, unless the watch is new.
    state: Option<State>,
}

/// The rows of one look, and what they rest on.
struct Found {
    spool: Spool,
    rows: u64,
    meta: Meta,
}

impl<Q: Watchable, V: View<Row = Q::Row>> Watcher<'_, Q, V> {
    /// Waits for the next look that succeeds, for as long as the failures are of the store.
    fn look_again(&self, last: &Corpus<Cached>) -> Result<(Corpus<Cached>, Found)> {
        loop {
            thread::sleep(self.args.interval);
            let error = match last.at(WhichRoot::Latest) {
                Ok(latest) => match self.look(&latest) {
                    Ok(found) => return Ok((latest, found)),
                    Err(error) if error.kind() == ErrorKind::Io => error,
                    Err(error) => return Err(error),
                },
                Err(error) if is_store_unavailable(&error) => error,
                Err(error) => return Err(error),
            };
            stderr::warn(format_args!("{error}; trying again"));
        }
    }

    /// Encodes what `corpus` has gained since the state.
    fn look(&self, corpus: &Corpus<Cached>) -> Result<Found> {
        let mut spool = Spool::new();
        let mut table = match self.outlet {
            Outlet::Webhook(_) => Table::new((self.view)(), Format::Ndjson, &mut spool),
            _ => self.args.output.table((self.view)(), corpus, self.search.hunt(), &mut spool)?,
        };
        let mut count = 0;
        let write = |row: &Q::Row| {
            count += 1;
            table.push(row)
        };
        let meta = self.find(corpus, write).map_err(|error| self.with_advice(error))?;
        table.finish(&meta)?;
        Ok(Found { spool, rows: count, meta })
    }

    fn find(
        &self,
        corpus: &Corpus<Cached>,
        mut write: impl FnMut(&Q::Row) -> Result<()>,
    ) -> Result<Meta> {
        let rows = match (self.usable_state(corpus)?, self.args.since) {
            (None, Some(time)) => corpus.query(self.search.clone().starting_at(time)).rows()?,
            // Nothing has been added since the present roots, so this only checks the search.
            (None, None) => self.search.added_since(corpus, &corpus.roots())?,
            (Some(state), _) => {
                let added = self.search.added_since(corpus, &state.roots())?;
                self.look_back(corpus, state, &mut write)?;
                added
            }
        };
        for_each(rows, write)
    }

    /// The state, unless its root has been deleted and `--since` says where to go on instead.
    fn usable_state(&self, corpus: &Corpus<Cached>) -> Result<Option<&State>> {
        let (Some(state), Some(time)) = (&self.state, self.args.since) else {
            return Ok(self.state.as_ref());
        };
        match corpus.at_roots(&state.roots()) {
            Err(error) if error.kind() == ErrorKind::Collected => {
                stderr::warn(format_args!(
                    "{error}; the watch goes on from {time}, so some rows may come again"
                ));
                Ok(None)
            }
            other => other.map(|_| Some(state)),
        }
    }

    /// Finds what only the rules and parents that are new since `state` would have found until then. They
    /// are run on the roots of the state, so that none of their rows is among the added.
    fn look_back(
        &self,
        corpus: &Corpus<Cached>,
        state: &State,
        mut write: impl FnMut(&Q::Row) -> Result<()>,
    ) -> Result<()> {
        let searches = self.search.parts_new_since(state)?;
        if searches.is_empty() {
            return Ok(());
        }
        let Some(time) = self.args.since else {
            stderr::caution(
                "the watch has new rules or parents, which start from here; --since would look back",
            );
            return Ok(());
        };
        let earlier = corpus.at_roots(&state.roots())?;
        let may_overlap = searches.len() > 1;
        let mut written = HashSet::new();
        for search in searches {
            for_each(earlier.query(search.starting_at(time)).rows()?, |row| {
                let is_repeated = may_overlap && !written.insert(row.name().clone());
                if is_repeated { Ok(()) } else { write(row) }
            })?;
        }
        Ok(())
    }

    /// Delivers the rows, and only then moves the state. A kill between the two steps repeats them.
    fn deliver(&mut self, mut found: Found, corpus: &Corpus<Cached>) -> Result<Delivery> {
        let delivery = self.outlet.deliver(&mut found.spool, found.rows, corpus.digest())?;
        if delivery == Delivery::ReaderGone {
            stderr::warn("the pipe was closed before all rows were read, so they will come again");
            return Ok(delivery);
        }
        let has_moved = self.state.as_ref().is_none_or(|state| state.roots() != corpus.roots());
        let next = State::new(self.search.subject(), &corpus.roots());
        if self.state.as_ref() != Some(&next) || self.args.once {
            next.write(&self.args.state)?;
        }
        self.state = Some(next);
        if has_moved {
            warnings::of_watch(&found.meta, corpus, self.args.store.is_registry());
        }
        Ok(delivery)
    }

    fn with_advice(&self, error: Error) -> Error {
        let state = self.args.state.display();
        let cause = match error.kind() {
            ErrorKind::NotFound => format!(
                "{error}; a mirror may only lag, but if {state} is of another store, delete it and give \
                 --since"
            ),
            ErrorKind::Collected => format!(
                "{error}, and {state} had got that far; to go on, run this again with --since and that \
                 time, or an earlier one"
            ),
            _ => return error,
        };
        Error::new(error.kind(), cause)
    }
}

fn for_each<R: QueryRow>(
    mut rows: Rows<Cached, R>,
    mut take: impl FnMut(&R) -> Result<()>,
) -> Result<Meta> {
    while let Some(row) = rows.next_ref()? {
        take(row)?;
    }
    Ok(rows.meta())
}

/// Whether the store may be back later. A folder that is not mounted, for instance, has no root.
fn is_store_unavailable(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Io | ErrorKind::NoCorpus | ErrorKind::NotFound)
}
