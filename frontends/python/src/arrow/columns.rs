//! The kinds of column that the tables share.
//!
//! Strings are views and lists have 64-bit offsets, because polars keeps them so and then copies nothing.

use std::mem;
use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, StringViewBuilder};
use arrow_array::{ArrayRef, LargeListArray, StructArray, TimestampMicrosecondArray, UInt8Array};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, Field};
use dpk::Moment;
use dpk_reader::answer::{Hit, Place};

const MICROSECONDS_A_SECOND: i64 = 1_000_000;

#[derive(Default)]
pub(super) struct Texts(StringViewBuilder);

impl Texts {
    #[inline]
    pub(super) fn push(&mut self, text: &str) {
        self.0.append_value(text);
    }

    pub(super) fn push_option(&mut self, text: Option<&str>) {
        self.0.append_option(text);
    }

    pub(super) fn take(&mut self) -> ArrayRef {
        // The next batch is likely to be as long, and then needs no growing.
        let array = self.0.finish();
        self.0 = StringViewBuilder::with_capacity(array.views().len());
        Arc::new(array)
    }
}

#[derive(Default)]
pub(super) struct Flags(BooleanBuilder);

impl Flags {
    #[inline]
    pub(super) fn push(&mut self, flag: bool) {
        self.0.append_value(flag);
    }

    pub(super) fn take(&mut self) -> ArrayRef {
        Arc::new(self.0.finish())
    }
}

/// Two columns: a time in UTC, and whether it is known to the second or is only the start of a day.
#[derive(Default)]
pub(super) struct Moments {
    times: Vec<i64>,
    precisions: Texts,
}

impl Moments {
    #[inline]
    pub(super) fn push(&mut self, moment: Moment) {
        let start = match moment {
            Moment::Second(time) => time,
            Moment::Day(day) => day.start(),
        };
        self.times.push(start.unix() * MICROSECONDS_A_SECOND);
        self.precisions.push(moment.precision().as_str());
    }

    pub(super) fn take_times(&mut self) -> ArrayRef {
        Arc::new(
            TimestampMicrosecondArray::from(take_keeping_room(&mut self.times))
                .with_timezone("UTC"),
        )
    }

    pub(super) fn take_precisions(&mut self) -> ArrayRef {
        self.precisions.take()
    }
}

#[derive(Default)]
pub(super) struct TextLists {
    lengths: Vec<usize>,
    items: Texts,
}

impl TextLists {
    #[inline]
    pub(super) fn push<'a>(&mut self, texts: impl Iterator<Item = &'a str>) {
        let mut len = 0;
        for text in texts {
            self.items.push(text);
            len += 1;
        }
        self.lengths.push(len);
    }

    pub(super) fn take(&mut self) -> Result<ArrayRef, ArrowError> {
        lists(&mut self.lengths, self.items.take())
    }
}

/// The rules of a hunt that each row met.
#[derive(Default)]
pub(super) struct HitLists {
    lengths: Vec<usize>,
    rules: Texts,
    kinds: Texts,
    scores: Vec<u8>,
    places: Texts,
}

impl HitLists {
    #[inline]
    pub(super) fn push(&mut self, hits: &[Hit]) {
        self.lengths.push(hits.len());
        for hit in hits {
            self.rules.push(&hit.rule);
            self.kinds.push(hit.kind.as_str());
            self.scores.push(hit.score);
            self.places.push_option(hit.place.map(Place::as_str));
        }
    }

    pub(super) fn take(&mut self) -> Result<ArrayRef, ArrowError> {
        let scores: ArrayRef = Arc::new(UInt8Array::from(mem::take(&mut self.scores)));
        let columns = [
            ("rule", self.rules.take()),
            ("kind", self.kinds.take()),
            ("score", scores),
            ("place", self.places.take()),
        ];
        let fields =
            columns.iter().map(|(name, array)| Field::new(*name, array.data_type().clone(), true));
        let hits = StructArray::try_new(fields.collect(), columns.map(|(_, it)| it).into(), None)?;
        lists(&mut self.lengths, Arc::new(hits))
    }
}

/// Cuts `items` into lists, and empties `lengths`.
fn lists(lengths: &mut Vec<usize>, items: ArrayRef) -> Result<ArrayRef, ArrowError> {
    let field = Field::new_list_field(items.data_type().clone(), true);
    let offsets = OffsetBuffer::from_lengths(lengths.drain(..));
    Ok(Arc::new(LargeListArray::try_new(Arc::new(field), offsets, items, None)?))
}

fn take_keeping_room<T>(values: &mut Vec<T>) -> Vec<T> {
    mem::replace(values, Vec::with_capacity(values.len()))
}
