//! Futures may be dropped, and need be `Send` only if the source's are.

use std::ops::Range;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use dpk::pack::PackLayer;
use dpk::record::Record;
use dpk::{Bytes, Dataset, Error, KeyRange, PackFault, Result};
use dpk_fixtures::Random;
use dpk_fixtures::pack::forge::{Files, Forge};
use dpk_fixtures::pack::records::Keys;
use dpk_fixtures::pack::{key, kind, layout, merged, name, numbered, open, write};
use dpk_reader::Options;
use dpk_reader::pack::{LocalPack, MergedScan, Pack, PackSource};
use dpk_reader::verify::Verifier;
use dpk_writer::PackWriter;
use futures_util::TryStreamExt;
use pollster::block_on;

use crate::probe::{Probe, pause};

/// Returns the output of `future`, or drops it if it takes more than `polls` polls.
fn within<T>(polls: usize, future: impl Future<Output = T>) -> Option<T> {
    let mut future = pin!(future);
    (0..polls).find_map(|_| match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    })
}

/// Drains a scan, and drops many pending calls on the way.
macro_rules! drain_impatiently {
    ($scan:expr, $random:expr) => {{
        let mut scan = $scan;
        let mut records = Vec::<Record>::new();
        let mut dropped = 0;
        loop {
            // Concurrent requests need many polls, so now and then a call gets them.
            let polls = if dropped % 20 == 19 { 500 } else { $random.pick(&[1, 1, 2, 3]) };
            match within(polls, scan.next()).transpose()? {
                Some(Some(row)) => records.push(row.to_record()),
                Some(None) => break,
                None => dropped += 1,
            }
        }
        assert!(dropped > 10);
        records
    }};
}

#[test]
fn a_dropped_future_loses_no_row() -> Result<()> {
    let mut random = Random(6);
    // Long keys put pages beyond the first read, and short ones make packs overlap.
    for (keys, count) in [(Keys::LongPrefix, 600), (Keys::Short, 150)] {
        let mut models = Vec::new();
        let mut packs = Vec::new();
        for block_records in [1, 2, 3] {
            let model = random.model(Dataset::Names, keys, count);
            let files = Files::of(&write(layout(Dataset::Names, block_records, 4), model.values()));
            let probe = Probe::new(&files).with_delay(1);
            packs.push(block_on(Pack::open(probe, Options::new().max_request_bytes(100)))?);
            models.push(Vec::from_iter(model.into_values()));
        }
        let all = KeyRange::all;
        assert_eq!(drain_impatiently!(packs[0].scan(all()), random), models[0]);
        models[0].reverse();
        assert_eq!(drain_impatiently!(packs[0].scan_back(all()), random), models[0]);
        let rows = drain_impatiently!(MergedScan::new(packs.clone(), all()), random);
        assert_eq!(rows, merged(&packs, all())?);
    }
    Ok(())
}

#[test]
fn a_dropped_future_loses_no_error() -> Result<()> {
    let sound = Forge::names(&["com.a", "com.b", "com.c", "com.d"]);
    let mut damaged = sound.clone();
    damaged.blocks[0].crc ^= 1;
    let slow = open(Probe::new(&sound.files()).with_delay(5))?;
    let mut rows = MergedScan::new([slow, open(Probe::new(&damaged.files()))?], KeyRange::all());
    assert!(within(1, rows.next()).is_none());
    assert_eq!(kind(block_on(rows.next())), PackFault::Crc.into());
    Ok(())
}

/// Awaits every future there is, on a pack of [`numbered`] records.
async fn use_everything<P: PackSource + Clone>(source: P) -> Result<()> {
    let pack = Pack::open(source.clone(), Options::new()).await?;
    let first = name(key(0));
    assert_eq!(pack.get(key(0)).await?.as_ref(), Some(&first));
    assert_eq!(pack.get_many(&[key(0)]).await?[0].as_ref(), Some(&first));
    let range = || KeyRange::only(key(0));
    assert_eq!(pack.scan(range()).next().await?, Some(first.row()));
    assert_eq!(pack.scan_back(range()).next().await?, Some(first.row()));
    assert_eq!(pack.scan(range()).into_stream().try_collect::<Vec<_>>().await?.len(), 1);
    pack.scan(range()).try_for_each(|_| Ok::<_, Error>(())).await?;
    assert_eq!(MergedScan::new([pack.clone()], range()).next().await?, Some(first.row()));
    let writer = PackWriter::new(layout(Dataset::Names, 2, 2), Vec::new());
    assert_eq!(dpk_writer::merge([pack], writer).await?.head().records(), 5);
    Verifier::new().verify(source, None).await?.ensure_sound()
}

fn source() -> LocalPack {
    write(layout(Dataset::Names, 2, 2), &numbered(5)).to_source()
}

#[test]
fn futures_move_between_threads_if_the_sources_do() -> Result<()> {
    let future = use_everything(source());
    std::thread::spawn(|| block_on(future)).join().unwrap()
}

#[test]
fn a_source_may_be_tied_to_its_thread() -> Result<()> {
    #[derive(Clone)]
    struct Tied(Rc<LocalPack>);

    impl PackSource for Tied {
        fn name(&self) -> &str {
            self.0.name()
        }

        fn size(&self, layer: PackLayer) -> Option<u64> {
            self.0.size(layer)
        }

        async fn read(&self, layer: PackLayer, range: Range<u64>) -> Result<Bytes> {
            pause().await;
            self.0.read(layer, range).await
        }
    }

    block_on(use_everything(Tied(Rc::new(source()))))
}
