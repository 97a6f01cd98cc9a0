//! `dpk watch`.

mod state;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use dpk::{Digest, ErrorKind, Name, Result, Timestamp};
use dpk_reader::WhichRoot;
use dpk_reader::answer::Meta;
use dpk_reader::blocking::{Corpus, Query};

use crate::args::{duration, parent, time, usage};
use crate::feed::{FeedArgs, Kind, warn_of_unbuilt_days};
use crate::hunting::HuntArgs;
use crate::names_out::{ListFormatArgs, NameList, NameView};
use crate::store::{Cached, CachedArgs};
use crate::views::{Arrivals, Subdomains};
use crate::{Exit, input, stderr};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Watch the names below these domains, or - to read them from stdin [default: all new domains]
    #[arg(value_name = "PARENT", conflicts_with = "FeedArgs")]
    parents: Vec<String>,
    /// The same as a PARENT
    #[arg(long, value_name = "PARENT", value_parser = parent, conflicts_with = "FeedArgs")]
    under: Vec<Name>,
    /// Where this watch keeps its place
    #[arg(long, value_name = "FILE")]
    state: PathBuf,
    /// Look once and end, as from cron
    #[arg(long)]
    once: bool,
    /// How long to wait between looks
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = duration)]
    #[arg(conflicts_with_all = ["once", "root"])]
    interval: Duration,
    /// With no state yet, print what was first seen from this time on [default: nothing]
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    #[command(flatten)]
    feed: FeedArgs,
    #[command(flatten)]
    output: ListFormatArgs,
    #[command(flatten)]
    store: CachedArgs,
    #[command(flatten)]
    hunting: HuntArgs,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    if !args.once && !args.output.is_open_ended() {
        return Err(usage("that format has an end, so it needs --once; ndjson has none"));
    } else if args.interval.is_zero() {
        return Err(usage("--interval must be more than 0"));
    }
    let (hunt, mut parents) = (args.hunting.hunt()?, args.under.clone());
    let exit = input::Names::parse(&args.parents)?.for_each(|name| {
        parents.push(name);
        Ok(())
    })?;
    if exit != Exit::Success {
        // To go on would move the state past that parent's names.
        return Ok(exit);
    } else if !args.parents.is_empty() || !parents.is_empty() {
        return args.follow::<Subdomains>("subdomains", |corpus, earlier, out| {
            let query = hunt.iter().fold(corpus.subdomains_of(&parents), Query::hunt);
            match earlier {
                Some(root) => print(query.added_since(root)?, true, out).map(|it| it.meta()),
                None => print(query.since(args.since).rows()?, args.since.is_some(), out)
                    .map(|it| it.meta()),
            }
        });
    }
    let watching = if matches!(args.feed.kind, Kind::Fqdn) { "names" } else { "domains" };
    args.follow::<Arrivals>(watching, |corpus, earlier, out| {
        let query = args.feed.query(corpus, hunt.as_ref());
        match earlier {
            Some(root) => print(query.added_since(root)?, true, out).map(|it| it.meta()),
            None => print(query.since(args.since).rows()?, args.since.is_some(), out)
                .map(|it| it.meta()),
        }
    })
}

impl Args {
    /// `look` prints what a corpus has gained since an earlier root.
    fn follow<V: NameView>(
        &self,
        watching: &str,
        look: impl Fn(&Corpus<Cached>, Option<Digest>, &mut NameList<V>) -> Result<Meta>,
    ) -> Result<Exit> {
        let mut reached = state::read(&self.state, watching)?;
        let (mut corpus, mut out) = (self.store.corpus()?, self.output.start::<V>()?);
        if reached.is_none() && self.since.is_none() {
            stderr::note(
                "There is no state yet, so the watch starts from here. --since would look back.",
            );
        }
        let mut step = |corpus: &Corpus<Cached>| {
            let meta = look(corpus, reached, &mut out).map_err(|error| self.advise(error))?;
            // The rows go first, so that a kill between the two repeats them.
            out.flush()?;
            if reached != Some(meta.root) {
                state::write(&self.state, watching, meta.root)?;
                stderr::warn_of_failed_sources(&meta);
                warn_of_unbuilt_days(&meta);
            }
            reached = Some(meta.root);
            Ok::<_, dpk::Error>(meta)
        };
        let meta = step(&corpus)?;
        if self.once {
            return out.finish(&meta).map(|()| Exit::Success);
        }
        loop {
            thread::sleep(self.interval);
            match corpus.at(WhichRoot::Latest).and_then(|latest| step(&latest).map(|_| latest)) {
                Ok(latest) => corpus = latest,
                Err(error) if error.kind() != ErrorKind::Io => return Err(error),
                Err(error) => stderr::warn(format_args!("{error}; trying again")),
            }
        }
    }

    fn advise(&self, error: dpk::Error) -> dpk::Error {
        if error.kind() != ErrorKind::NotFound {
            return error;
        }
        let cause = format_args!(
            "{error}; if {} is of another store, delete it to start again",
            self.state.display()
        );
        dpk::Error::new(error.kind(), cause)
    }
}

fn print<V: NameView, R: Iterator<Item = Result<V::Row>>>(
    mut rows: R,
    is_wanted: bool,
    out: &mut NameList<V>,
) -> Result<R> {
    if is_wanted {
        rows.try_for_each(|row| out.push(&row?))?;
    }
    Ok(rows)
}
