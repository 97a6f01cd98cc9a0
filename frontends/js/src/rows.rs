//! Rows in batches, since each crossing into JavaScript costs as much as many rows do.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use dpk::{Error, ErrorKind, Result};
use dpk_js_batch::Batch;
use dpk_js_host::{AnyStore, Host};
use dpk_reader::answer::Meta;
use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, poll};
use js_sys::{Array, Promise, Uint32Array};
use wasm_bindgen::prelude::*;

use crate::call;
use crate::json::{self, JsRow};

/// Makes the `Batch` of `lib/module.ts`.
fn to_array<R: JsRow>(batch: &Batch<R>) -> Array {
    let firsts = Vec::from_iter(batch.firsts.iter().map(R::to_js));
    Array::of3(
        &batch.names.trim_ascii_end().into(),
        &json::text(&firsts).into(),
        &Uint32Array::from(&batch.lengths[..]),
    )
}

/// The rows of a running query, of any kind.
#[wasm_bindgen]
#[expect(missing_debug_implementations, reason = "only JavaScript holds one")]
pub struct Rows {
    host: Host,
    /// This is empty while a batch is being read, and after one was aborted.
    reader: Rc<RefCell<Option<Box<dyn ReadBatch>>>>,
}

impl Rows {
    pub(crate) fn new<R: JsRow>(rows: dpk_reader::Rows<AnyStore, R>, host: Host) -> Self {
        let reader = Box::new(BatchReader { rows, failure: None });
        Self { host, reader: Rc::new(RefCell::new(Some(reader))) }
    }
}

#[wasm_bindgen]
impl Rows {
    /// Gives the next batch, or `undefined` after the last. Without `details`, it has only names.
    pub fn next(&self, details: bool, aborted: Promise) -> Promise {
        let slot = self.reader.clone();
        call::start(&self.host, aborted, async move {
            let Some(mut reader) = slot.take() else {
                return Err(Error::new(ErrorKind::InvalidArgument, "the rows have been aborted"));
            };
            let batch = reader.read_batch(details).await;
            slot.replace(Some(reader));
            batch
        })
    }

    /// What the rows so far rest on, as JSON.
    pub fn meta(&self) -> Option<String> {
        let mut meta = self.reader.borrow().as_ref()?.meta();
        // The cursor stands after the batch, of which the caller may have used only a part.
        meta.next_cursor = None;
        Some(json::meta(&meta).to_string())
    }
}

trait ReadBatch {
    fn read_batch(&mut self, details: bool) -> LocalBoxFuture<'_, Result<Option<Array>>>;
    fn meta(&self) -> Meta;
}

struct BatchReader<R> {
    rows: dpk_reader::Rows<AnyStore, R>,
    /// An error that waits until the rows before it have been handed over.
    failure: Option<Error>,
}

impl<R: JsRow> BatchReader<R> {
    /// Ends the batch with the first later row that had to be waited for, so that a slow query streams.
    async fn fill(&mut self, batch: &mut Batch<R>) -> Result<()> {
        while !batch.is_full() {
            let had_rows = !batch.is_empty();
            let has_waited = {
                let mut next = pin!(self.rows.next());
                let (row, has_waited) = match poll!(&mut next) {
                    Poll::Ready(row) => (row?, false),
                    Poll::Pending => (next.await?, true),
                };
                let Some(row) = row else { break };
                batch.push(row);
                has_waited
            };
            R::take_at_hand(&mut self.rows, batch)?;
            if has_waited && had_rows {
                break;
            }
        }
        Ok(())
    }
}

impl<R: JsRow> ReadBatch for BatchReader<R> {
    fn read_batch(&mut self, details: bool) -> LocalBoxFuture<'_, Result<Option<Array>>> {
        let read = async move {
            let mut batch = Batch::new(details);
            if self.failure.is_none() {
                self.failure = self.fill(&mut batch).await.err();
            }
            match &self.failure {
                _ if !batch.is_empty() => Ok(Some(to_array(&batch))),
                Some(error) => Err(error.clone()),
                None => Ok(None),
            }
        };
        read.boxed_local()
    }

    fn meta(&self) -> Meta {
        self.rows.meta()
    }
}
