//! Where the rows of a watch go, and when they count as delivered.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use dpk::{Digest, Error, ErrorKind, Result};
use dpk_reader::encode::Format;
use tempfile::SpooledTempFile;

use super::webhook::Webhook;
use super::{Args, pipe};
use crate::args::usage;
use crate::output::{Destination, failed};
use crate::{input, stderr};

/// The rows of one look beyond this many bytes wait in a temporary file.
const SPOOL_MEMORY: usize = 16 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Alerts (tried again for as long as --retry-for says)")]
pub(super) struct OutletArgs {
    /// Post the rows to this URL as JSON, with a text that chat tools show [env: DPK_WEBHOOK]
    #[arg(long, value_name = "URL", conflicts_with = "format")]
    webhook: Option<String>,
    /// Run this in a shell whenever there are rows, and give it them on stdin
    #[arg(long, value_name = "COMMAND")]
    exec: Option<String>,
    /// Append the rows to this file
    #[arg(long = "output", value_name = "FILE")]
    output_file: Option<PathBuf>,
}

pub(super) enum Outlet {
    Stdout { format: Format, has_header: bool },
    File { path: PathBuf, format: Format, retry: Retry },
    Command { line: String, retry: Retry },
    Webhook(Webhook),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    Done,
    /// The reader of stdout went away before it had taken every row.
    ReaderGone,
}

/// The encoded rows of one look. They are kept so that a delivery can be tried again.
pub(super) struct Spool(SpooledTempFile);

/// For how long a failed delivery is tried again.
#[derive(Clone, Copy)]
pub(super) struct Retry(Duration);

/// Why a delivery failed, and how long its receiver asks to be left alone.
pub(super) struct Setback {
    pub(super) error: Error,
    pub(super) pause: Option<Duration>,
}

impl OutletArgs {
    pub(super) fn open(&self, watch: &Args) -> Result<Outlet> {
        let format = watch.output.format;
        let retry = Retry(watch.store.retry_for());
        if let Some(url) = self.webhook(format) {
            return Webhook::new(&url, watch.store.timeout(), retry).map(Outlet::Webhook);
        }
        if let Some(line) = &self.exec {
            return Ok(Outlet::Command { line: line.clone(), retry });
        }
        match &self.output_file {
            Some(_) if !format.is_open_ended() => Err(usage(
                "that format has an end, so --output cannot append to it; ndjson has none",
            )),
            Some(path) if input::is_stdin(path) || (path.exists() && !path.is_file()) => {
                Err(usage("--output takes a file; for a pipe or a device, redirect stdout"))
            }
            Some(path) if absolute(path)? == absolute(&watch.state)? => {
                Err(usage("--output and --state must be two files"))
            }
            Some(path) => Ok(Outlet::File { path: path.clone(), format, retry }),
            None if !watch.once && !format.is_open_ended() => {
                Err(usage("that format has an end, so it needs --once; ndjson has none"))
            }
            None => Ok(Outlet::Stdout { format, has_header: false }),
        }
    }

    /// The webhook's URL. The environment gives one only if no flag asks for the rows in another way.
    fn webhook(&self, format: Format) -> Option<String> {
        if self.webhook.is_some() {
            return self.webhook.clone();
        }
        let is_wanted = self.exec.is_none() && self.output_file.is_none() && format == Format::Txt;
        env::var("DPK_WEBHOOK").ok().filter(|url| is_wanted && !url.is_empty())
    }
}

impl Outlet {
    /// Delivers the `rows` of `spool`, which come from `root`.
    pub(super) fn deliver(
        &mut self,
        spool: &mut Spool,
        rows: u64,
        root: Digest,
    ) -> Result<Delivery> {
        match self {
            Self::Stdout { format, has_header } => {
                let text = spool.read(*has_header && *format == Format::Csv)?;
                *has_header = true;
                match pipe::print(text) {
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                        return Ok(Delivery::ReaderGone);
                    }
                    printed => printed.map_err(failed)?,
                }
            }
            Self::File { path, format, retry } => {
                retry.run(|| {
                    append(path, *format, spool).map_err(input::at(path)).map_err(Into::into)
                })?;
            }
            Self::Command { .. } | Self::Webhook(_) if rows == 0 => {}
            Self::Command { line, retry } => {
                retry
                    .run(|| execute(line, spool).map_err(|error| error.context("--exec").into()))?;
            }
            Self::Webhook(webhook) => webhook.post(spool.read(false)?, root)?,
        }
        Ok(Delivery::Done)
    }
}

fn append(path: &Path, format: Format, spool: &mut Spool) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).read(true).append(true).open(path)?;
    let len = file.metadata()?.len();
    if len > 0 {
        end_last_line(&mut file)?;
    }
    let mut text = spool.read(len > 0 && format == Format::Csv)?;
    if let Err(error) = io::copy(&mut text, &mut file).and_then(|_| file.sync_data()) {
        // Half a row would spoil the first of the next attempt. The file is opened again, because
        // Windows does not let a handle that appends shorten it.
        OpenOptions::new().write(true).open(path).and_then(|file| file.set_len(len)).ok();
        return Err(error);
    }
    // A new file is only as safe as its folder's entry for it.
    #[cfg(unix)]
    if len == 0
        && let Some(folder) = absolute(path)?.parent()
    {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// An editor or a kill may have left the last line open, and the first new row must not join it.
fn end_last_line(file: &mut File) -> io::Result<()> {
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    if last == *b"\n" { Ok(()) } else { file.write_all(b"\n") }
}

#[cfg(not(windows))]
fn in_shell(line: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", line]);
    shell
}

#[cfg(windows)]
fn in_shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;

    // An ordinary argument has its quotes escaped in a way that cmd does not understand. With /S, cmd
    // removes the outer pair of quotes and takes the rest as it was typed.
    let mut shell = Command::new("cmd");
    shell.raw_arg(format!("/D /S /C \"{line}\""));
    shell
}

fn execute(line: &str, spool: &mut Spool) -> Result<()> {
    let mut child = in_shell(line).stdin(Stdio::piped()).spawn()?;
    let fed = match child.stdin.take() {
        Some(mut stdin) => spool.read(false).and_then(|mut text| io::copy(&mut text, &mut stdin)),
        None => Ok(0),
    };
    let status = child.wait()?;
    match fed {
        _ if !status.success() => {
            Err(Error::new(ErrorKind::Io, format_args!("it ended with {status}")))
        }
        // A command may have no use for the rows. Its status is its word that all is well.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

impl Retry {
    pub(super) fn run(self, mut attempt: impl FnMut() -> Result<(), Setback>) -> Result<()> {
        let start = Instant::now();
        let mut usual_pause = FIRST_PAUSE;
        while let Err(Setback { error, pause }) = attempt() {
            let pause = pause.unwrap_or_default().max(usual_pause);
            if start.elapsed().saturating_add(pause) > self.0 {
                let cause =
                    format_args!("{error}; the state has not moved, so the rows will come again");
                return Err(Error::new(ErrorKind::Io, cause));
            }
            stderr::caution(format_args!("{error}; trying again"));
            thread::sleep(pause);
            usual_pause = LONGEST_PAUSE.min(2 * usual_pause);
        }
        Ok(())
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self { error, pause: None }
    }
}

impl Spool {
    pub(super) fn new() -> Self {
        Self(SpooledTempFile::new(SPOOL_MEMORY))
    }

    /// Reads it from the start, or from its second line.
    fn read(&mut self, skips_header: bool) -> io::Result<impl BufRead> {
        self.0.rewind()?;
        let mut text = BufReader::new(&mut self.0);
        if skips_header {
            text.skip_until(b'\n')?;
        }
        Ok(text)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Destination for &mut Spool {
    const NAME: &'static str = "the temporary file of rows";
}
