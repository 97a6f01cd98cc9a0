//! The bytes of a list, from a file or from Python.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use dpk::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyIterator;
use tokio::sync::mpsc;

use crate::store::Stop;
use crate::wait::wait;

/// A list that ends in an error once its job is stopped.
pub(super) struct Input {
    bytes: Box<dyn Read + Send>,
    stop: Stop,
}

impl Input {
    pub(super) fn file(path: &Path, stop: Stop) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::from(error).context(path.display()))?;
        Ok(Self { bytes: Box::new(file), stop })
    }

    /// A list whose bytes Python's thread passes to the [`Feeder`].
    pub(super) fn fed(stop: Stop) -> (Self, Feeder) {
        let (sender, messages) = mpsc::channel(1);
        let fed = Fed { messages, chunk: Cursor::default(), has_ended: false };
        (Self { bytes: Box::new(fed), stop }, Feeder(sender))
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stop.check().map_err(io::Error::other)?;
        self.bytes.read(buffer)
    }
}

enum Message {
    Chunk(Vec<u8>),
    /// A channel that closes without this has been cut short, and nothing of it must be kept.
    End,
}

pub(super) struct Feeder(mpsc::Sender<Message>);

impl Feeder {
    /// Passes on each of `chunks`, unless the job fails first.
    ///
    /// They are taken on the caller's thread, since a generator may be bound to it, as one over an SQLite
    /// cursor is.
    pub(super) fn feed(self, mut chunks: Bound<'_, PyIterator>) -> PyResult<()> {
        let py = chunks.py();
        // The channel is full until the job begins to read. So if the job fails on its arguments or its
        // store, the caller's iterator is still untouched.
        self.0.try_send(Message::Chunk(Vec::new())).ok();
        while let Ok(room) = wait(py, self.0.reserve())? {
            let Some(chunk) = chunks.next() else {
                room.send(Message::End);
                break;
            };
            room.send(Message::Chunk(chunk?.extract::<&[u8]>()?.to_vec()));
        }
        Ok(())
    }
}

struct Fed {
    messages: mpsc::Receiver<Message>,
    chunk: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl Read for Fed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = self.chunk.read(buffer)?;
            if len > 0 || buffer.is_empty() || self.has_ended {
                return Ok(len);
            }
            match self.messages.blocking_recv() {
                Some(Message::Chunk(bytes)) => self.chunk = Cursor::new(bytes),
                Some(Message::End) => self.has_ended = true,
                None => return Err(io::Error::other("the names were cut short")),
            }
        }
    }
}
