// Each Rust path that the crate pages, the READMEs and docs/ name in prose or in a table, used as a
// program would use it. These are only compiled. A path that an example already uses may be absent.

mod of_dpk {
    use dpk::root::Root;
    use dpk::source::Registry;
    use dpk::{
        Day, DomainFinder, Error, ErrorKind, KeyRange, Moment, Name, Network, Normalizer, Refusal,
        SuffixList, Tag, Tick, Timestamp,
    };
    use dpk::{feed, ledger, manifest, pack, record, store};

    fn kind(error: &Error) -> ErrorKind {
        error.kind()
    }
}

mod of_dpk_reader {
    use dpk_reader::answer::Meta;
    use dpk_reader::client::{CachedStore, RegistryBuilder};
    use dpk_reader::hunt::Hunt;
    use dpk_reader::pack::Pack;
    use dpk_reader::verify::Verifier;
    use dpk_reader::{
        Corpus, DumpFilter, ErrorKind, FeedQuery, FolderStore, Follower, MemoryStore, Name, Options,
        Paging, Query, RegistryStore, Result, Store, Timestamp,
    };
    use dpk_reader::{blocking, blocklist, dpk};

    async fn corpus(store: FolderStore, name: Name, time: Timestamp) -> Result<()> {
        let corpus = Corpus::open_at(store, time, Options::new()).await?;
        let corpus = corpus.allow_missing_packs().with_request_budget(200);
        let earlier = corpus.previous().await?.unwrap().digest();

        let domains: FeedQuery<_> = corpus.new_domains();
        domains.added_since(earlier).await?.next().await?;
        corpus.new_names().added_since(earlier).await?.next().await?;

        let names: Query<_> = corpus.names_under(&name).since(time);
        let meta: Meta = names.page(Paging::limit(10)).await?.meta;
        let is_stale: bool = meta.stale;
        corpus.subdomains(&name).added_since(earlier).await?.next().await?;

        corpus.ip("192.0.2.0/24".parse()?).rows()?.next().await?;
        corpus.cnames(&name).rows()?.next().await?;
        corpus.dumps(&DumpFilter::all()).await?;
        corpus.names(&[name.clone()]).await?;
        corpus.domains(&[name.clone()]).await?;
        corpus.status();
        corpus.audit().next().await?;
        Ok(())
    }

    /// "Do all this without async", for what `blocking::Corpus` could do.
    fn blocking_corpus(store: FolderStore, name: Name, time: Timestamp) -> Result<()> {
        let corpus = blocking::Corpus::open_at(store, time, Options::new())?;
        let corpus = corpus.allow_missing_packs().with_request_budget(200);
        let earlier = corpus.previous()?.unwrap().digest();

        corpus.new_domains().added_since(earlier)?.next().transpose()?;
        corpus.new_names().added_since(earlier)?.next().transpose()?;
        corpus.subdomains(&name).added_since(earlier)?.next().transpose()?;
        corpus.names_under(&name).since(time).page(Paging::limit(10))?;
        corpus.ip("192.0.2.0/24".parse()?).rows()?.next().transpose()?;
        corpus.cnames(&name).rows()?.next().transpose()?;
        corpus.dumps(&DumpFilter::all())?;
        corpus.names(&[name.clone()])?;
        corpus.domains(&[name.clone()])?;
        corpus.status();
        Ok(())
    }

    /// "The futures are `Send` whenever the store's are."
    fn futures_are_send(store: FolderStore, name: Name, time: Timestamp) -> impl Send {
        corpus(store, name, time)
    }

    /// "Read from a place of your own."
    async fn any_store(store: impl Store, name: Name) -> Result<()> {
        let corpus = Corpus::open(store).await?;
        corpus.subdomains(&name).rows()?.next().await?;
        Ok(())
    }

    fn limits() -> Options {
        Options::new().max_index_bytes(1 << 20).max_block_bytes(1 << 20)
    }

    fn is_over_budget(error: &dpk_reader::Error) -> bool {
        error.kind() == ErrorKind::Budget
    }
}

mod of_dpk_writer {
    use dpk_writer::plan::Plan;
    use dpk_writer::{
        Compaction, FolderStore, Ingest, MemoryStore, Mirror, NextRoot, PackWriter, PairIngest,
        RegistryStore, Sorter, live, merge, roll_back,
    };
}

mod of_ghcr_client {
    use ghcr_client::transport::Transport;
    use ghcr_client::{
        AnyStore, CachedStore, DiskCache, FolderStore, ForwardOnly, MemoryStore, RegistryStore,
    };
}

mod of_dpk_api {
    use dpk_api::http::Request;
}

mod of_dpk_sources {
    use dpk_sources::list::List;
    use dpk_sources::{outside, publishers};
}

mod of_dpk_directory {
    use dpk_directory::{Announcer, Client, FileStore, Issuer, PublicKey, Result, Server, is_public};

    fn resolve(client: &Client, key: &PublicKey) -> Result<()> {
        client.resolve(key)?;
        Ok(())
    }
}
