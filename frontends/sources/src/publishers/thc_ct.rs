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

const SCHEDULE: Schedule =
    Schedule { overdue_after_hours: 6, missing_after_hours: 36, first_run_days: 1 };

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

/// The mirror's list of files, which is fetched at most once a run.
type Listing = OnceCell<Result<Vec<File>>>;

impl Adapter for ThcCt<'_> {
    type Cursor = daily::DailyCursor;

    fn source(&self) -> Result<SourceId> {
        Publisher::ThcCt.id()
    }

    fn fetch(
        &self,
        cursor: daily::DailyCursor,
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
    /// Stores the file of `day` from the first of `hosts` that serves it, and returns whether one
    /// did. A day counts as missing only if every host says so.
    fn read(
        &self,
        hosts: [Host; 2],
        listing: &Listing,
        day: Day,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<bool> {
        let mut failure: Option<Error> = None;
        for host in hosts {
            match self.read_from(host, listing, day, run) {
                Ok(true) => {
                    if let Some(failure) = failure {
                        run.warn(format_args!("{failure}; the other host served"));
                    }
                    return Ok(true);
                }
                Ok(false) => {}
                Err(error) => {
                    failure = Some(match failure {
                        Some(first) => combine(&first, &error),
                        None => error,
                    });
                }
            }
        }
        match failure {
            Some(failure) => Err(failure),
            None => Ok(false),
        }
    }

    /// Returns the URL of the file of `day` on `host`, unless the host is known not to have it.
    fn url_of(&self, host: Host, listing: &Listing, day: Day) -> Result<Option<Url>> {
        let name = format!("{day}.txt.gz");
        match (host, &self.mirror) {
            (Host::Own, _) => Ok(Some(below(&self.url, &name))),
            (Host::Mirror, None) => Ok(None),
            (Host::Mirror, Some(mirror)) => {
                let files = listing.get_or_init(|| mirror.list()).as_ref().map_err(Error::clone)?;
                let file = files.iter().find(|file| file.path.rsplit('/').next() == Some(&name));
                Ok(file.map(|file| mirror.url_of(file)))
            }
        }
    }

    /// Stores the file of `day` from `host`, and returns whether the host has it.
    fn read_from(
        &self,
        host: Host,
        listing: &Listing,
        day: Day,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<bool> {
        let Some(url) = self.url_of(host, listing, day)? else { return Ok(false) };
        let Some(file) = if_there(self.web.download(&url))? else { return Ok(false) };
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

/// Joins the errors of both hosts. If their kinds differ, the result is an I/O error, so that the
/// day is tried again.
fn combine(first: &Error, second: &Error) -> Error {
    let kind = if first.kind() == second.kind() { first.kind() } else { ErrorKind::Io };
    Error::new(kind, format_args!("{first}; {second}"))
}
