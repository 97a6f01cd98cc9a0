//! `dpk ingest`.

mod pairs;
mod refused;
mod summary;

use std::path::{Path, PathBuf};

use dpk::source::SourceId;
use dpk::{Day, Result};
use dpk_sources::list::{self, Column, List, Tally};
use dpk_writer::{Ingest, IngestBuilder};
use indicatif::ProgressBar;

use self::refused::RefusedFile;
use crate::args::{WorkArgs, day, fixed_now, one_of, usage};
use crate::store::{Direct, WriteArgs};
use crate::{Exit, input, stderr};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Lists, plain or gzipped; - is stdin. All go into one new root, or none does
    #[arg(required_unless_present = "assemble", value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    store: WriteArgs,
    /// Who saw the names: a publisher's id, or any other for a source of your own
    #[arg(long, value_name = "ID", default_value = "local")]
    source: SourceId,
    /// The UTC day on which they were seen, or from-name to take it from each file's name [default:
    /// today]
    #[arg(long, value_name = "DAY", value_parser = date)]
    date: Option<Date>,
    /// The lists' format; dns is A, AAAA and CNAME records [default: by extension, else lines]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    #[arg(value_parser = one_of(list::Format::ALL, list::Format::as_str))]
    input: Option<list::Format>,
    /// The CSV heading, column number or JSON path that holds the names
    #[arg(long)]
    column: Option<Column>,
    /// Write every refused line here, after its place and its reason
    #[arg(long, value_name = "FILE")]
    refused: Option<PathBuf>,
    /// Pin this Public Suffix List [default: the store's, else the bundled one]
    #[arg(long, value_name = "FILE")]
    psl: Option<PathBuf>,
    /// Keep the files of a source of your own in the store, as a publisher's always are
    #[arg(long)]
    keep_raw: bool,
    #[command(flatten)]
    work: WorkArgs,
    #[command(flatten)]
    pairs: pairs::PairArgs,
}

#[derive(Clone, Copy, Debug)]
enum Date {
    Day(Day),
    FromName,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    if pairs::is_asked(args) {
        return pairs::run(args);
    }
    let mut ingest = args.start()?;
    let days = args.days(&ingest)?;
    let mut refused = args.refused_file()?;
    for (path, day) in args.files.iter().zip(days) {
        let tally = args.read(&mut ingest, path, day, refused.as_mut())?;
        summary::of_list(&input::name_of(path), &tally, "name");
    }
    refused.map_or(Ok(()), RefusedFile::finish)?;

    let source = ingest.source().clone();
    let bar = stderr::progress_bar();
    let outcome = ingest.commit_with_progress(&stderr::shown_on(&bar))?;
    bar.finish_and_clear();
    summary::of_commit(&source, &outcome);
    Ok(Exit::Success)
}

impl Args {
    fn start(&self) -> Result<Ingest<Direct>> {
        let list = self.psl.as_deref().map(input::read_suffix_list).transpose()?;
        let builder = Ingest::builder(self.source.clone());
        let builder = list.into_iter().fold(builder, IngestBuilder::suffix_list);
        (fixed_now()?.into_iter().fold(builder, IngestBuilder::now))
            .keep_raw(self.keep_raw)
            .compression(self.work.compression)
            .workspace(self.work.workspace(1 << 30)?)
            .start(self.store.open()?)
    }

    /// The day of each file. What is wrong with the last file is told before the first is read.
    fn days(&self, ingest: &Ingest<Direct>) -> Result<Vec<Day>> {
        let day_of = |path: &PathBuf| {
            check_exists(path)?;
            match self.date.map_or_else(|| date("today"), Ok)? {
                Date::Day(day) => ingest.check_day(day).map(|()| day),
                Date::FromName if input::is_stdin(path) => {
                    Err(usage("stdin has no name to take a day from; give --date YYYY-MM-DD"))
                }
                Date::FromName => {
                    let day = list::day_in_name(path)?;
                    ingest.check_day(day).map(|()| day).map_err(input::at(path))
                }
            }
        };
        self.files.iter().map(day_of).collect()
    }

    fn refused_file(&self) -> Result<Option<RefusedFile>> {
        let read_files = self.files.iter().chain(&self.psl);
        self.refused.as_deref().map(|path| RefusedFile::create(path, read_files)).transpose()
    }

    /// How to read the file at `path`, and a bar for that.
    fn list(&self, path: &Path) -> (List, ProgressBar) {
        let name = input::name_of(path);
        let bar = stderr::progress_bar();
        let size = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        stderr::start_stage(&bar, format!("Reading {name}"), size);
        let list = self.input.into_iter().fold(List::new(name), List::format);
        (self.column.iter().cloned().fold(list, List::column), bar)
    }

    fn read(
        &self,
        ingest: &mut Ingest<Direct>,
        path: &Path,
        day: Day,
        mut refused: Option<&mut RefusedFile>,
    ) -> Result<Tally> {
        let name = input::name_of(path);
        let (list, bar) = self.list(path);
        ingest.day(day)?.add_file(bar.wrap_read(input::open(path)?), |file, batch| {
            list.read(
                file,
                |text| batch.add(text),
                |line| refused.as_mut().map_or(Ok(()), |file| file.push(&name, line)),
            )
        })
    }
}

fn check_exists(path: &Path) -> Result<()> {
    if input::is_stdin(path) { Ok(()) } else { path.metadata().map(drop).map_err(input::at(path)) }
}

fn date(text: &str) -> Result<Date> {
    if text.trim().eq_ignore_ascii_case("from-name") {
        return Ok(Date::FromName);
    }
    day(text).map(Date::Day).map_err(|error| usage(format_args!("{error}, or from-name")))
}
