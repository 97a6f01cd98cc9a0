//! One request, with the root that answers it.

use dpk::store::Store;
use dpk::{Error, ErrorKind, Name, Span, Timestamp};
use dpk_reader::hunt::{Hunt, HuntBuilder};
use dpk_reader::{Corpus, Cursor};

use crate::ApiBuilder;
use crate::problem::{Problem, Reason};
use crate::table::{Args, Param, params};

pub(crate) const DAY: i64 = 86_400;

pub(crate) struct Call<'a, S> {
    pub(crate) corpus: Corpus<S>,
    pub(crate) args: Args,
    pub(crate) now: Timestamp,
    pub(crate) settings: &'a ApiBuilder,
}

impl<S: Store> Call<'_, S> {
    /// The time from which ages count. It stands still for as long as an answer may be cached.
    pub(crate) fn minute(&self) -> Timestamp {
        self.now.saturating_add(-self.now.seconds().rem_euclid(60))
    }

    pub(crate) fn time(&self, param: &Param) -> Result<Option<Timestamp>, Problem> {
        // An offset's plus, unless it is escaped, arrives as a space.
        let parse = |text: &str| Timestamp::parse_typed(&text.replace(' ', "+"), self.minute());
        let time = self.args.texts(param).next().map(parse).transpose();
        time.map_err(|error| Problem::new(Reason::BadWindow, error.context(param.name)))
    }

    /// A feed's window: a day up to now, unless `since` or `until` says otherwise.
    pub(crate) fn window(&self) -> Result<Span, Problem> {
        let until = self.time(&params::UNTIL)?.unwrap_or(self.minute().saturating_add(1));
        let window =
            between(self.time(&params::SINCE)?.unwrap_or(until.saturating_add(-DAY)), until)?;
        if window.end().seconds() - window.start().seconds() > 31 * DAY + 1 {
            return Err(Problem::new(
                Reason::WindowTooLarge,
                format_args!("{window} is over 31 days; /v1/dumps has any day"),
            ));
        }
        Ok(window)
    }

    pub(crate) async fn suffix(&self) -> Result<Option<Name>, Problem> {
        let Some(suffix) = self.args.names(&params::SUFFIX)?.pop() else { return Ok(None) };
        if !self.corpus.suffix_list().await?.lists(&suffix) {
            return Err(Problem::new(
                Reason::UnknownSuffix,
                format_args!(
                    "{suffix} is no suffix of the ICANN section of the Public Suffix List; under takes any name"
                ),
            ));
        }
        Ok(Some(suffix))
    }

    pub(crate) fn hunt(&self) -> Result<Option<Hunt>, Problem> {
        if params::HUNTING.iter().all(|param| self.args.texts(param).next().is_none()) {
            return Ok(None);
        }
        let hunt = self
            .args
            .names(&params::EXCLUDE)?
            .into_iter()
            .fold(Hunt::builder(), HuntBuilder::exclude);
        let hunt = self
            .args
            .texts(&params::MATCH)
            .try_fold(hunt, HuntBuilder::matching)
            .map_err(|it| it.context("match"))?;
        let hunt = self
            .args
            .texts(&params::LIKE)
            .try_fold(hunt, HuntBuilder::like)
            .map_err(|it| it.context("like"))?;
        Ok(Some(hunt.build()?))
    }

    pub(crate) fn cursor(&self) -> Result<Option<Cursor>, Problem> {
        self.args
            .texts(&params::CURSOR)
            .next()
            .map(str::parse)
            .transpose()
            .map_err(|error| self.blame_cursor(error))
    }

    /// For a query that is known to be sound without its cursor.
    pub(crate) fn blame_cursor(&self, error: Error) -> Problem {
        match error.kind() {
            ErrorKind::InvalidArgument => Problem::new(Reason::BadCursor, error),
            // A store that has lost its latest root may have lost the cursor's too.
            ErrorKind::NotFound if self.corpus.is_stale() => {
                Error::new(ErrorKind::Io, error).into()
            }
            ErrorKind::NotFound | ErrorKind::MissingDataset(_) => {
                Problem::new(Reason::BadCursor, "the cursor is of another corpus")
            }
            _ => error.into(),
        }
    }

    /// Adds what the root knows of `problem`.
    pub(crate) fn explain(&self, problem: Problem) -> Problem {
        if problem.reason != Reason::UnsupportedBySource {
            return problem;
        }
        let sources = self.corpus.snapshot().registry().iter().filter(|it| !it.is_hidden());
        problem.with("sources_checked", Vec::from_iter(sources.map(|it| it.id())))
    }
}

pub(crate) fn between(since: Timestamp, until: Timestamp) -> Result<Span, Problem> {
    Span::new(since, until).ok_or_else(|| {
        Problem::new(
            Reason::BadWindow,
            format_args!("since, {since}, is not before until, {until}"),
        )
    })
}
