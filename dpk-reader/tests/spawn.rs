//! Code that is generic over its store can box it and spawn queries. The corpus is synthetic.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::thread;

use dpk::store::{Package, Reference};
use dpk::{Blob, Bytes, Tag};
use dpk_reader::{BoxedStore, Corpus, ErrorKind, Name, Paging, Result, SendStore, Store};
use ghcr_client::{CachedStore, DiskCache, FolderStore, ForwardOnly, MemoryStore};
use pollster::block_on;

fn folder() -> FolderStore {
    FolderStore::new("tests/fixtures/corpus")
}

fn parent() -> Name {
    "example.com".parse().unwrap()
}

/// Moves `task` to another thread and runs it there. The bounds are those of `tokio::spawn`.
fn spawn<T: Send + 'static>(task: impl Future<Output = T> + Send + 'static) -> T {
    thread::spawn(|| block_on(task)).join().unwrap()
}

async fn subdomains<S: Store>(corpus: &Corpus<S>) -> Result<Vec<Name>> {
    let mut rows = corpus.subdomains(&parent()).rows()?;
    let mut names = Vec::new();
    while let Some(host) = rows.next().await? {
        names.push(host.name.clone());
    }
    Ok(names)
}

fn open_and_query_in_a_task<S: SendStore + 'static>(store: S) -> Result<Vec<Name>> {
    spawn(async move {
        let corpus = Corpus::open(BoxedStore::new(store)).await?;
        subdomains(&corpus).await
    })
}

fn query_in_a_task<S: SendStore + 'static>(corpus: &Corpus<S>) -> Result<Vec<Name>> {
    let corpus = corpus.boxed();
    spawn(async move {
        assert!(corpus.name(&"www.example.com".parse()?).await?.data.is_some());
        assert!(corpus.domain(&parent()).await?.data.is_some());
        corpus.subdomains(&parent()).page(Paging::limit(1)).await?;
        subdomains(&corpus).await
    })
}

fn expected() -> Result<Vec<Name>> {
    let names = block_on(async { subdomains(&Corpus::open(folder()).await?).await })?;
    assert!(!names.is_empty());
    Ok(names)
}

#[test]
fn stores_their_pointers_and_their_wrappers_answer_in_a_task() -> Result<()> {
    let expected = expected()?;
    assert_eq!(open_and_query_in_a_task(folder())?, expected);
    assert_eq!(open_and_query_in_a_task(Box::new(folder()))?, expected);
    assert_eq!(open_and_query_in_a_task(Arc::new(folder()))?, expected);
    assert_eq!(open_and_query_in_a_task(&*Box::leak(Box::new(folder())))?, expected);
    assert_eq!(open_and_query_in_a_task(BoxedStore::new(folder()))?, expected);

    let scratch = tempfile::tempdir()?;
    let guarded = ForwardOnly::new(folder(), scratch.path().join("state"), "fixture");
    let cached = CachedStore::new(guarded, DiskCache::new(scratch.path().join("cache")));
    assert_eq!(open_and_query_in_a_task(cached)?, expected);
    assert!(scratch.path().join("state").exists(), "the root was remembered");
    assert!(scratch.path().join("cache").exists(), "the cache was filled");

    let error = open_and_query_in_a_task(MemoryStore::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoCorpus);
    Ok(())
}

#[test]
fn an_open_corpus_is_boxed_with_its_budget() -> Result<()> {
    let corpus = block_on(Corpus::open(folder()))?;
    let error = query_in_a_task(&corpus.with_request_budget(0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Budget);
    assert_eq!(query_in_a_task(&corpus)?, expected()?);
    Ok(())
}

/// A user's own store, which overrides the methods that have defaults.
#[derive(Default)]
struct Own {
    distrusted: Mutex<Vec<Blob>>,
}

impl Store for Own {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        folder().manifest(package, reference).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        folder().read(package, blob, range).await
    }

    async fn tags(&self, _: Package) -> Result<Vec<String>> {
        Ok(vec![Tag::latest().to_string()])
    }

    async fn locate(&self, package: Package, _: Blob) -> Result<Option<String>> {
        Ok(Some(format!("https://blobs.example/{package}")))
    }

    fn distrust(&self, _: Package, blob: Blob) {
        self.distrusted.lock().unwrap().push(blob);
    }
}

dpk_reader::impl_send_store!(Own);

#[test]
fn every_method_of_a_store_reaches_through_the_box() -> Result<()> {
    let own = Arc::new(Own::default());
    let boxed = BoxedStore::new(own.clone());
    let blob = Blob::of(b"a part");
    assert_eq!(block_on(boxed.tags(Package::Root))?, ["latest"]);
    assert_eq!(block_on(boxed.locate(Package::Obs, blob))?.unwrap(), "https://blobs.example/obs");
    boxed.distrust(Package::Obs, blob);
    assert_eq!(*own.distrusted.lock().unwrap(), [blob]);
    assert_eq!(open_and_query_in_a_task(own)?, expected()?);
    Ok(())
}

#[cfg(feature = "reqwest")]
#[test]
fn a_registry_can_be_held_beside_a_folder() -> Result<()> {
    use ghcr_client::{AnyStore, RegistryStore};

    // A registry store sends nothing until it is read, and this one never is.
    let registry = RegistryStore::builder("http://127.0.0.1:1/corpus".parse()?).build();
    let any = AnyStore::open("tests/fixtures/corpus", |registry| registry)?;
    let [_, any] = [BoxedStore::new(registry), BoxedStore::new(CachedStore::new(any, None))];
    assert_eq!(open_and_query_in_a_task(any)?, expected()?);
    Ok(())
}
