//! The same corpus through another store.

use alloc::sync::Arc;

use dpk::store::{BoxedStore, SendStore};

use super::{Corpus, Handle};

impl<S: SendStore + 'static> Corpus<S> {
    /// Returns the same corpus with its store in a [`BoxedStore`]. The two share all that has been
    /// read, and any request budget.
    ///
    /// This is how code that is generic over the store spawns a query. The compiler cannot prove
    /// that the futures of a `Corpus<S>` are `Send`, but those of a `Corpus<BoxedStore>` always are.
    ///
    /// ```
    /// use dpk_reader::{Corpus, Name, Result, SendStore};
    /// # use ghcr_client::FolderStore;
    /// # fn spawn<T: Send + 'static>(task: impl Future<Output = T> + Send + 'static) -> impl Future<Output = T> {
    /// #     let thread = std::thread::spawn(|| pollster::block_on(task));
    /// #     async { thread.join().unwrap() }
    /// # }
    ///
    /// async fn count<S: SendStore + 'static>(corpus: &Corpus<S>, parent: Name) -> Result<u64> {
    ///     let corpus = corpus.boxed();
    ///     // This `spawn` has the bounds of `tokio::spawn`.
    ///     let task = spawn(async move {
    ///         let mut rows = corpus.subdomains(&parent).rows()?;
    ///         let mut count = 0;
    ///         while rows.next().await?.is_some() {
    ///             count += 1;
    ///         }
    ///         Ok(count)
    ///     });
    ///     task.await
    /// }
    ///
    /// # pollster::block_on(async {
    /// let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    /// assert!(count(&corpus, "example.com".parse()?).await? > 0);
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    #[must_use]
    pub fn boxed(&self) -> Corpus<BoxedStore> {
        self.map_shared_stores(&BoxedStore::new)
    }
}

impl<S> Corpus<S> {
    /// Returns the same corpus, read through what `replace` makes of each of its stores. The two share all
    /// that has been read, and any request budget.
    ///
    /// A Worker's requests may not wait for each other's I/O, so each gives the corpus a store of its own.
    ///
    /// ```
    /// # use ghcr_client::FolderStore;
    /// use dpk_reader::Corpus;
    ///
    /// # pollster::block_on(async {
    /// let shared = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    /// let own = shared.map_stores(|store| FolderStore::new(store.path()));
    /// assert!(own.name(&"www.example.com".parse()?).await?.data.is_some());
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    #[must_use]
    pub fn map_stores<T>(&self, replace: impl Fn(&S) -> T) -> Corpus<T> {
        self.map_shared_stores(&|store| replace(&store))
    }

    fn map_shared_stores<T>(&self, replace: &dyn Fn(Arc<S>) -> T) -> Corpus<T> {
        let map_member = |member: &Self| member.map_shared_stores(replace);
        let others = self.others.as_ref().map(|others| others.map(map_member).into());
        let handle = Handle {
            store: self.handle.store.map_store(replace),
            options: self.handle.options.clone(),
            tolerance: self.handle.tolerance,
        };
        Corpus { handle, state: self.state.clone(), is_stale: self.is_stale, others }
    }
}
