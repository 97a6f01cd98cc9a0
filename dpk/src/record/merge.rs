//! Merging sorted lists that have many keys in common.
//!
//! A [`Tournament`](crate::pack::Tournament) plays each row through its tree in turn. This takes all the
//! rows of one key in one step, whose comparisons do not wait for one another.

use alloc::vec;
use alloc::vec::Vec;

use super::merger::Merger;
use super::{Row, RowList};
use crate::Result;
use crate::pack::{Code, common_prefix, common_prefix_from};

impl RowList {
    /// Adds each key of `inputs` once, its rows merged. The keys of each input must ascend.
    ///
    /// For each row that it takes, `note` gets the number of its input, and of the row that it went into.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if rows of two datasets share a key.
    pub fn merge(&mut self, inputs: &[Self], mut note: impl FnMut(usize, usize)) -> Result<()> {
        let mut heads = Heads::new(inputs);
        let mut merger = Merger::new();
        let mut room = vec![0; inputs.len()];
        while let Some((mut merged, holders)) = heads.least(&mut room) {
            for &input in holders {
                let row = heads.take(input);
                if row.dataset != merged.dataset {
                    return Err(super::owned::mismatch(merged, row));
                }
                merged.flags |= row.flags;
                merger.add(row);
                note(input, self.len());
            }
            self.push_with(merged, |out| merger.finish(merged.dataset, out));
        }
        Ok(())
    }
}

/// The next row of each input.
struct Heads<'a> {
    heads: Vec<Head<'a>>,
    /// How each departs from the key that was taken last.
    codes: Vec<Code>,
}

struct Head<'a> {
    list: &'a RowList,
    number: usize,
    /// The last row, once the list is over.
    row: Row<'a>,
}

impl<'a> Heads<'a> {
    fn new(inputs: &'a [RowList]) -> Self {
        let flags = super::KeyFlags::empty();
        let dataset = crate::Dataset::Names;
        let none = Row { dataset, key: &[], flags, body: &[] };
        let head = |list: &'a RowList| Head { list, number: 0, row: list.get(0).unwrap_or(none) };
        let code = |list: &RowList| list.get(0).map_or(Code::OVER, |row| Code::new(row.key, 0));
        Self { heads: inputs.iter().map(head).collect(), codes: inputs.iter().map(code).collect() }
    }

    /// A row with the least key, and the inputs that have that key, which are listed in `room`.
    #[inline]
    fn least<'r>(&mut self, room: &'r mut [usize]) -> Option<(Row<'a>, &'r [usize])> {
        let code = self.codes.iter().copied().min().filter(|&code| code != Code::OVER)?;
        let tied = self.find(code, room);
        let known = code.shared();
        let mut least = self.heads[tied[0]].row;
        // The first is mostly the least. If not, all are compared again with the one that beat it.
        let mut rest = tied.iter();
        while let Some(&input) = rest.next() {
            let row = self.heads[input].row;
            let shared = common_prefix_from(least.key, row.key, known);
            self.codes[input] = Code::new(row.key, shared);
            if self.codes[input] < Code::new(least.key, shared) {
                (least, rest) = (row, tied.iter());
            }
        }
        Some((least, self.find(Code::EQUAL, room)))
    }

    /// Lists the inputs that have `code`, with no branch on which do.
    #[inline]
    fn find<'r>(&self, code: Code, room: &'r mut [usize]) -> &'r [usize] {
        let mut count = 0;
        for (input, &own) in self.codes.iter().enumerate() {
            room[count] = input;
            count += usize::from(own == code);
        }
        &room[..count]
    }

    /// Moves `input` on, and gives the row that it was on.
    #[inline]
    fn take(&mut self, input: usize) -> Row<'a> {
        let head = &mut self.heads[input];
        let taken = head.row;
        head.number += 1;
        self.codes[input] = head.list.get(head.number).map_or(Code::OVER, |next| {
            head.row = next;
            Code::new(next.key, common_prefix(taken.key, next.key))
        });
        taken
    }
}
