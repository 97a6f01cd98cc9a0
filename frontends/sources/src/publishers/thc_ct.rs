//! THC's daily file of names from certificate logs.

use std::cell::OnceCell;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Day, Error, ErrorKind, Result, Span};
use dpk_writer::live::{Adapter, Run};
use reqwest::Url;

use super::bucket::{Bucket, File};
use super::daily::{self, Schedule};
use super::gzip::OneMember;
use super::{Publisher, note_refused};
use crate::list::{Format, List};
use crate::web::{Web, below, if_there};

const SCHEDULE: Schedule = Schedule { overdue: 6, missing: 36, first_days: 1 };

pub(super) struct ThcCt<'a> {
    pub(super) web: &'a Web,
    pub(super) url: Url,
    pub(super) mirror: Option<Bucket<'a>>,
}

#[derive(Clone, Copy)]
enum Host {
    Own,
    Mirror,
}

/// The mirror's, which is asked for once a run at most.
type Listing = OnceCell<Result<Vec<File>>>;

impl Adapter for ThcCt<'_> {
    type Cursor = daily::Cursor;

    fn source(&self) -> Result<SourceId> {
        Publisher::ThcCt.id()
    }

    fn fetch(
        &self,
        cursor: daily::Cursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let listing = Listing::new();
        daily::follow(cursor, &SCHEDULE, run, |day, _, run| {
            self.read([Host::Own, Host::Mirror], &listing, day, run)
        })
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let listing = Listing::new();
        daily::backfill(days, run, |day, run| {
            self.read([Host::Mirror, Host::Own], &listing, day, run)
        })
    }
}

impl ThcCt<'_> {
    /// A day is missing only if every host says so.
    fn read(
        &self,
        hosts: [Host; 2],
        listing: &Listing,
        day: Day,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<bool> {
        let mut fault = None::<Error>;
        for host in hosts {
            match self
                .url_of(host, listing, day)
                .and_then(|url| url.map_or(Ok(false), |url| self.store(&url, day, run)))
            {
                Ok(true) => {
                    fault
                        .into_iter()
                        .for_each(|fault| run.warn(format_args!("{fault}; the other host served")));
                    return Ok(true);
                }
                Ok(false) => {}
                Err(error) => {
                    fault = Some(match fault {
                        Some(first) if first.kind() == error.kind() => {
                            Error::new(first.kind(), format_args!("{first}; {error}"))
                        }
                        Some(first) => Error::new(ErrorKind::Io, format_args!("{first}; {error}")),
                        None => error,
                    });
                }
            }
        }
        fault.map_or(Ok(false), Err)
    }

    fn url_of(&self, host: Host, listing: &Listing, day: Day) -> Result<Option<Url>> {
        let name = format!("{day}.txt.gz");
        match (host, &self.mirror) {
            (Host::Own, _) => Ok(Some(below(&self.url, &name))),
            (Host::Mirror, None) => Ok(None),
            (Host::Mirror, Some(mirror)) => {
                let files = listing.get_or_init(|| mirror.list()).as_ref().map_err(Error::clone)?;
                Ok(files
                    .iter()
                    .find(|it| it.path.rsplit('/').next() == Some(&name))
                    .map(|it| mirror.url_of(it)))
            }
        }
    }

    fn store(&self, url: &Url, day: Day, run: &mut Run<'_, impl WritableStore>) -> Result<bool> {
        let Some(file) = if_there(self.web.download(url))? else { return Ok(false) };
        let list = List::new(url.as_str()).format(Format::Lines);
        let tally = run.day(day, url.as_str(), |batch| {
            batch.add_file(file, |file, batch| {
                list.read(OneMember::new(file), |name| batch.add(name), |_| Ok(()))
            })
        })?;
        note_refused(run, day, &tally);
        Ok(true)
    }
}
