//! Gathering rows into batches, which is the inner loop of every scan.
//!
//! Cargo chooses between size and speed for a whole crate, and generic code is compiled in the crate that
//! uses it. This one exists so that the reader's inner loop is built for speed, and all else for size.

#![cfg(target_arch = "wasm32")]

use dpk_js_host::AnyStore;
use dpk_reader::answer::{Alias, Arrival, Host, Resolution};
use dpk_reader::{QueryRow, Result, Rows};

/// JavaScript is done with this many rows before its garbage collector would have to move them.
const MAX_LEN: usize = 2048;

/// Some rows, as runs of neighbours that differ only in their names.
#[derive(Debug)]
pub struct Batch<R> {
    /// The name of each row, with a line end after it.
    pub names: String,
    /// The first row of each run, unless only names are wanted.
    pub firsts: Vec<R>,
    /// How many rows each of those runs has.
    pub lengths: Vec<u32>,
    len: usize,
    has_details: bool,
}

impl<R: BatchRow> Batch<R> {
    /// Makes an empty batch. Without `has_details`, it keeps only names.
    pub fn new(has_details: bool) -> Self {
        Self { names: String::new(), firsts: Vec::new(), lengths: Vec::new(), len: 0, has_details }
    }

    /// Whether it has no row.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether it should be handed over.
    pub fn is_full(&self) -> bool {
        self.len >= MAX_LEN
    }

    /// Adds a row.
    #[inline]
    pub fn push(&mut self, row: &R) {
        self.len += 1;
        self.names.push_str(row.name().as_str());
        self.names.push('\n');
        if !self.has_details {
            return;
        }
        match self.firsts.last().zip(self.lengths.last_mut()) {
            Some((first, length)) if row.has_details_of(first) => *length += 1,
            _ => {
                self.firsts.push(row.clone());
                self.lengths.push(1);
            }
        }
    }
}

/// A row of a [`Batch`].
pub trait BatchRow: QueryRow {
    /// Whether the two differ in nothing but their names.
    fn has_details_of(&self, other: &Self) -> bool;

    /// Adds the rows that are [at hand](Rows::next_at_hand) to `batch`. Only hosts ever are.
    ///
    /// # Errors
    ///
    /// As [`Rows::next`].
    fn take_at_hand(_rows: &mut Rows<AnyStore, Self>, _batch: &mut Batch<Self>) -> Result<()> {
        Ok(())
    }
}

impl BatchRow for Host {
    #[inline]
    fn has_details_of(&self, other: &Self) -> bool {
        // The sightings decide whether a name is censored.
        self.wild == other.wild
            && self.exact == other.exact
            && self.seen.sources == other.seen.sources
            && self.matched == other.matched
    }

    #[inline(never)]
    fn take_at_hand(rows: &mut Rows<AnyStore>, batch: &mut Batch<Self>) -> Result<()> {
        while !batch.is_full()
            && let Some(host) = rows.next_at_hand()?
        {
            batch.push(host);
        }
        Ok(())
    }
}

impl BatchRow for Arrival {
    #[inline]
    fn has_details_of(&self, other: &Self) -> bool {
        let mut renamed = other.clone();
        renamed.name = self.name.clone();
        *self == renamed
    }
}

impl BatchRow for Resolution {
    #[inline]
    fn has_details_of(&self, other: &Self) -> bool {
        self.address == other.address
            && self.domain == other.domain
            && self.suffix == other.suffix
            && self.wild == other.wild
    }
}

impl BatchRow for Alias {
    #[inline]
    fn has_details_of(&self, other: &Self) -> bool {
        self.target == other.target && self.wild == other.wild
    }
}
