//! Printing rows so that it is known whether they have arrived.

use std::io::{self, BufRead, BufWriter, Write};
use std::mem;

/// Prints `text` on stdout, and returns once a file has it on disk or a pipe's reader has taken it all.
///
/// A reader takes many lines at once, and may stop at any of them. So the last line is held back until
/// the others are taken: only a reader that then comes back for it has got through them.
pub(super) fn print(mut text: impl BufRead) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut last = Vec::new();
    let mut next = Vec::new();
    while text.read_until(b'\n', &mut next)? > 0 {
        out.write_all(&last)?;
        mem::swap(&mut last, &mut next);
        next.clear();
    }
    if last.is_empty() {
        return Ok(());
    }
    for rest in [&[][..], &last] {
        out.write_all(rest)?;
        out.flush()?;
        wait_for_stdout()?;
    }
    Ok(())
}

#[cfg(unix)]
fn wait_for_stdout() -> io::Result<()> {
    use std::fs::File;
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::io::{ioctl_fionread, retry_on_intr};

    const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 2_000_000 };

    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let kind = stdout.metadata()?.file_type();
    if kind.is_file() {
        return stdout.sync_data();
    }
    while kind.is_fifo() && ioctl_fionread(&stdout)? > 0 {
        // No event is asked for, so the only one that can come is that the reader has gone.
        let mut events = [PollFd::new(&stdout, PollFlags::empty())];
        let has_gone = retry_on_intr(|| poll(&mut events, Some(&PAUSE)))? > 0;
        if has_gone && ioctl_fionread(&stdout)? > 0 {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
    }
    Ok(())
}

/// Windows has no call that tells a writer how much of a pipe is unread, but flushing a handle waits
/// until a pipe is empty, just as it waits until a file is on disk.
#[cfg(windows)]
fn wait_for_stdout() -> io::Result<()> {
    use std::fs::File;
    use std::os::windows::io::AsHandle;

    // A console or a device has nothing to flush, and says so in one of these ways.
    const ERROR_INVALID_FUNCTION: i32 = 1;
    const ERROR_INVALID_HANDLE: i32 = 6;
    const ERROR_INVALID_PARAMETER: i32 = 87;

    let stdout = File::from(io::stdout().as_handle().try_clone_to_owned()?);
    stdout.sync_data().or_else(|error| match error.raw_os_error() {
        Some(ERROR_INVALID_FUNCTION | ERROR_INVALID_HANDLE | ERROR_INVALID_PARAMETER) => Ok(()),
        _ => Err(error),
    })
}
