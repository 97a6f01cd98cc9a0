//! One log, read entry by entry.

use std::collections::VecDeque;
use std::ops::Range;
use std::thread;

use dpk::{Bytes, Error, ErrorKind, Result, Timestamp};
use dpk_writer::WindowBatch;
use dpk_writer::live::RawLane;
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::tile::{self, Entry, WIDTH};
use crate::publishers::unusable;
use crate::publishers::windows::MAX_SKEW;
use crate::web::{Web, below, if_there};

const REQUESTS_AT_ONCE: usize = 6;

/// Where to go on in a log.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Place {
    /// After the first `skip` entries of a tile.
    Entry { next_tile: u64, skip: u8 },
    /// At a time that has not been looked for yet.
    Time { since: Timestamp },
}

pub(super) struct Log<'a> {
    web: &'a Web,
    url: Url,
    now: Timestamp,
    /// The entries in its checkpoint.
    size: u64,
    next: u64,
    /// The time to look for, until `next` has been found.
    since: Option<Timestamp>,
    ahead: VecDeque<Tile>,
    /// Why no more tiles can be had in this run.
    fault: Option<Error>,
    serves_names: bool,
    /// Whether its names begin after the time that was looked for.
    begins_late: bool,
}

struct Tile {
    number: u64,
    body: Bytes,
    entries: Vec<Entry>,
}

pub(super) fn name_of(url: &Url) -> String {
    format!("{}{}", url.authority(), url.path().trim_end_matches('/'))
}

impl<'a> Log<'a> {
    pub(super) fn open(web: &'a Web, url: Url, place: Place, now: Timestamp) -> Self {
        let (next, since) = match place {
            Place::Entry { next_tile, skip } => {
                (next_tile.saturating_mul(WIDTH) | u64::from(skip), None)
            }
            Place::Time { since } => (0, Some(since)),
        };
        let mut log = Self {
            web,
            url,
            now,
            size: 0,
            next,
            since,
            ahead: VecDeque::new(),
            fault: None,
            serves_names: true,
            begins_late: false,
        };
        if let Err(fault) = log.read_checkpoint().and_then(|()| log.seek()) {
            log.fault = Some(fault);
        }
        log
    }

    pub(super) fn place(&self) -> (String, Place) {
        let entry = Place::Entry { next_tile: self.next / WIDTH, skip: (self.next % WIDTH) as u8 };
        (name_of(&self.url), self.since.map_or(entry, |since| Place::Time { since }))
    }

    pub(super) fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    /// What it will never give of the time that was asked for. One with no names may yet get them.
    pub(super) fn shortfall(&self, is_backfill: bool) -> Option<String> {
        let name = name_of(&self.url);
        if self.begins_late {
            return Some(format!("{name} serves no names before entry {}", self.next));
        }
        (is_backfill && !self.serves_names)
            .then(|| format!("{name} serves no names, and is left out"))
    }

    pub(super) fn is_readable(&self) -> bool {
        self.serves_names && (self.fault.is_none() || !self.ahead.is_empty())
    }

    pub(super) fn next_time(&mut self) -> Option<Timestamp> {
        self.peek().map(|(_, entry)| entry.time.max(Timestamp::EPOCH))
    }

    /// Gives `batch` the entries before the end of `window`, and `raw` their tiles.
    pub(super) fn pour(
        &mut self,
        window: Range<Timestamp>,
        batch: &mut WindowBatch<'_>,
        raw: &mut RawLane,
    ) -> Result<()> {
        let name = name_of(&self.url);
        let mut kept = None;
        let mut skip = self.next % WIDTH;
        while let Some((tile, entry)) = self.peek().filter(|(_, entry)| entry.time < window.end) {
            if kept.replace(tile.number) != Some(tile.number) {
                raw.keep(&tile.body, &json!({"log": name, "skip": skip, "tile": tile.number}))?;
                skip = 0;
            }
            // Not every log's times ascend strictly.
            entry.add_to(batch, entry.time.max(window.start))?;
            self.next += 1;
        }
        Ok(())
    }

    fn read_checkpoint(&mut self) -> Result<()> {
        let url = below(&self.url, "checkpoint");
        let text = self.web.get(&url, 1 << 20)?.body;
        let size = String::from_utf8_lossy(&text).lines().nth(1).and_then(|line| line.parse().ok());
        self.size = size.ok_or_else(|| unusable("its second line is no tree size").context(url))?;
        Ok(())
    }

    /// Finds the first entry from `since` on, by bisection.
    fn seek(&mut self) -> Result<()> {
        let Some(since) = self.since else { return Ok(()) };
        let mut low = 0;
        let mut high = self.size.div_ceil(WIDTH);
        if high > 0 && if_there(self.tile(high - 1))?.is_none() {
            self.serves_names = false;
            return Ok(());
        }
        let mut next = self.size;
        let mut follows_absent_tile = false;
        while low < high {
            let middle = low.midpoint(high);
            // A log may have begun to serve names only at some tile.
            let tile = if_there(self.tile(middle))?;
            match tile.as_ref().and_then(|tile| tile.entries.iter().position(|it| it.time >= since))
            {
                Some(at) => (high, next) = (middle, middle * WIDTH + at as u64),
                None => (low, follows_absent_tile) = (middle + 1, tile.is_none()),
            }
        }
        if follows_absent_tile && next == low * WIDTH {
            // With names before it, that tile is not their beginning but a hole, which may close.
            if low > 1 && if_there(self.tile(low - 2))?.is_some() {
                let cause = format_args!("it lacks tile {}", low - 1);
                return Err(Error::new(ErrorKind::NotFound, cause).context(&self.url));
            }
            self.begins_late = true;
        }
        self.next = next;
        self.since = None;
        Ok(())
    }

    fn peek(&mut self) -> Option<(&Tile, &Entry)> {
        if self.since.is_some() || self.next >= self.size {
            return None;
        }
        self.ahead.retain(|tile| tile.number >= self.next / WIDTH);
        if self.ahead.is_empty() && self.fault.is_none() {
            self.read_ahead();
        }
        let time = self.ahead.front()?.entries.get((self.next % WIDTH) as usize)?.time;
        if time > self.now.saturating_add(MAX_SKEW) && self.fault.is_none() {
            self.fault = Some(
                unusable(format_args!("entry {} is dated {time}, in the future", self.next))
                    .context(&self.url),
            );
        }
        let tile = self.ahead.front()?;
        Some((tile, &tile.entries[(self.next % WIDTH) as usize]))
    }

    fn read_ahead(&mut self) {
        let numbers = (self.next / WIDTH..self.size.div_ceil(WIDTH)).take(REQUESTS_AT_ONCE);
        let this = &*self;
        let tiles = thread::scope(|scope| {
            let requests =
                Vec::from_iter(numbers.map(|number| scope.spawn(move || this.tile(number))));
            Vec::from_iter(
                requests
                    .into_iter()
                    .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            )
        });
        self.fault =
            tiles.into_iter().try_for_each(|tile| tile.map(|it| self.ahead.push_back(it))).err();
    }

    fn tile(&self, number: u64) -> Result<Tile> {
        let get = |width| {
            let url = below(&self.url, &tile::path(number, width));
            let body = self.web.get_encoded(&url, tile::MAX_BYTES)?;
            let entries = tile::parse(&body).map_err(|error| error.context(&url))?;
            if entries.len() as u64 != width {
                return Err(unusable(format_args!(
                    "it has {} entries, not {width}",
                    entries.len()
                ))
                .context(url));
            }
            Ok(Tile { number, body, entries })
        };
        match (self.size - number * WIDTH).min(WIDTH) {
            WIDTH => get(WIDTH),
            // A partial tile may go once the full one is there.
            width => get(width).or_else(|error| {
                if error.kind() == ErrorKind::NotFound { get(WIDTH) } else { Err(error) }
            }),
        }
    }
}
