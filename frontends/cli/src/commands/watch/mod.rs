//! `dpk watch`.

mod state;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use dpk::{Digest, ErrorKind, Result, Timestamp};
use dpk_reader::WhichRoot;
use dpk_reader::answer::Meta;
use dpk_reader::blocking::{Corpus, Query};

use self::state::Subject;
use crate::args::{duration, time, usage};
use crate::feed::{FeedArgs, Kind, warn_of_unbuilt_days};
use crate::hunting::HuntArgs;
use crate::names_out::{ListFormatArgs, NameList, NameView};
use crate::store::{Cached, CachedArgs};
use crate::views::{Arrivals, Subdomains};
use crate::{Exit, input, stderr};

#[derive(Debug, clap::Args)]
#[command(mut_arg("root", |it| it.hide(true)))]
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
    let hunt = args.hunting.hunt()?;
    let (parents, exit) = input::Names::parse(&args.parents)?.all()?;
    if exit != Exit::Success {
        // To go on would move the state past that parent's names.
        return Ok(exit);
    } else if parents.is_empty() && !args.parents.is_empty() {
        return Err(usage("stdin names no parent, so there is nothing to watch"));
    }
    if !parents.is_empty() {
        return args.follow::<Subdomains>(
            Subject::new("subdomains", &parents),
            |corpus, earlier, out| {
                let query = hunt.iter().fold(corpus.subdomains_of(&parents), Query::hunt);
                match (earlier, args.since) {
                    (Some(root), _) => print(query.added_since(root)?, out).map(|it| it.meta()),
                    (None, Some(since)) => {
                        print(query.since(since).rows()?, out).map(|it| it.meta())
                    }
                    (None, None) => Ok(query.rows()?.meta()),
                }
            },
        );
    }
    let kind = if matches!(args.feed.kind, Kind::Fqdn) { "names" } else { "domains" };
    args.follow::<Arrivals>(Subject::new(kind, &[]), |corpus, earlier, out| {
        let query = args.feed.query(corpus, hunt.as_ref());
        match (earlier, args.since) {
            (Some(root), _) => print(query.added_since(root)?, out).map(|it| it.meta()),
            (None, Some(since)) => print(query.since(since).rows()?, out).map(|it| it.meta()),
            (None, None) => Ok(query.rows()?.meta()),
        }
    })
}

impl Args {
    /// `look` prints what a corpus has gained since an earlier root.
    fn follow<V: NameView>(
        &self,
        subject: Subject,
        look: impl Fn(&Corpus<Cached>, Option<Digest>, &mut NameList<V>) -> Result<Meta>,
    ) -> Result<Exit> {
        let mut reached = state::read(&self.state, &subject)?;
        let mut corpus = self.store.latest()?;
        let mut out = self.output.start::<V>()?;
        if reached.is_none() && self.since.is_none() {
            stderr::note(
                "There is no state yet, so the watch starts from here. --since would look back.",
            );
        }
        let mut step = |corpus: &Corpus<Cached>| {
            let meta = look(corpus, reached, &mut out).map_err(|error| self.advise(error))?;
            // The rows go first, so that a kill between the two repeats them.
            out.flush()?;
            if reached != Some(meta.root) || self.once {
                state::write(&self.state, &subject, meta.root)?;
            }
            if reached != Some(meta.root) {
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
            let failure = match corpus.at(WhichRoot::Latest) {
                Ok(latest) => match step(&latest) {
                    Ok(_) => {
                        corpus = latest;
                        continue;
                    }
                    Err(error) if error.kind() != ErrorKind::Io => return Err(error),
                    Err(error) => error,
                },
                // A folder that is not mounted has no root.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::Io | ErrorKind::NoCorpus | ErrorKind::NotFound
                    ) =>
                {
                    error
                }
                Err(error) => return Err(error),
            };
            stderr::warn(format_args!("{failure}; trying again"));
        }
    }

    fn advise(&self, error: dpk::Error) -> dpk::Error {
        if error.kind() != ErrorKind::NotFound {
            return error;
        }
        let cause = format_args!(
            "{error}; a mirror may only lag, but if {} is of another store, delete it and give --since",
            self.state.display()
        );
        dpk::Error::new(error.kind(), cause)
    }
}

fn print<V: NameView, R: Iterator<Item = Result<V::Row>>>(
    mut rows: R,
    out: &mut NameList<V>,
) -> Result<R> {
    rows.try_for_each(|row| out.push(&row?))?;
    Ok(rows)
}
