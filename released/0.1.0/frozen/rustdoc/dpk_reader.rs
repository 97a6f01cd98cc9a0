/// The example of `Tabular` in dpk-reader/src/answer/table.rs.
#[test]
fn answer_table_tabular() {
    use dpk_reader::answer::{Alias, Tabular};

    assert_eq!(Alias::COLUMNS.join(","), "domain,target,wild");
}

/// The example of the page of dpk-reader/src/blocking/mod.rs.
/// It is called by a test that checks what it prints.
fn blocking() -> Result<(), impl std::fmt::Debug> {
    mod dpk_reader { pub use {::dpk_reader::*, ghcr_client::FolderStore}; } // Also without `fs`.
    use dpk_reader::FolderStore;
    use dpk_reader::blocking::Corpus;

    let folder = "tests/fixtures/corpus";
    let corpus = Corpus::open(FolderStore::new(folder))?;
    for host in corpus.subdomains(&"example.com".parse()?).rows()? {
        let host = host?;
        println!("{} since {}", host.name, host.seen.first);
    }
    Ok::<(), dpk_reader::Error>(())
}

/// The example of the page of dpk-reader/src/blocklist.rs.
#[test]
fn blocklist() -> Result<(), impl std::fmt::Debug> {
    use dpk_reader::blocklist::Blocklist;

    let (list, name) = (Blocklist::adblock(), "example.com".parse()?);
    assert_eq!(format!("{}{}", list.header(), list.rule(&name)?), "||example.com^\n");
    Ok::<(), dpk_reader::Error>(())
}

/// The example of `Cache` in dpk-reader/src/cache.rs.
#[test]
fn cache() {
    use dpk_reader::{Cache, Options};

    let cache = Cache::new(256 << 20);
    let options = Options::new().cache(cache.clone());
    assert_eq!(cache.bytes(), 0);
}

/// The example of `audit` in dpk-reader/src/corpus/audit.rs.
#[test]
fn corpus_audit() {
    pollster::block_on(async {
    use {dpk_reader::Corpus, ghcr_client::FolderStore};
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    let mut audit = corpus.audit();
    while let Some(pack) = audit.next().await? {
        pack.report.ensure_sound()?;
    }
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `download` in dpk-reader/src/corpus/dumps.rs.
#[test]
fn corpus_dumps_download() {
    use {dpk_reader::{Corpus, DumpFilter}, ghcr_client::FolderStore};
    pollster::block_on(async {
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
    let newest = &corpus.dumps(&DumpFilter::all()).await?[0];
    let (mut download, mut file) = (corpus.download(newest).await?, Vec::new());
    while let Some(piece) = download.next().await? {
        file.extend(piece);
    }
    assert_eq!((newest.tag.as_str(), file.len() as u64), ("names-20261027", newest.bytes));
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `added_since` in dpk-reader/src/corpus/feed/additions.rs.
/// It is called by a test that checks what it prints.
fn corpus_feed_additions_added_since() {
    use {dpk_reader::Corpus, ghcr_client::FolderStore};
    pollster::block_on(async {
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
    let mut last_root = corpus.previous().await?.unwrap().digest();
    let mut added = corpus.new_domains().added_since(last_root).await?;
    while let Some(arrival) = added.next().await? {
        println!("{}", arrival.name);
    }
    last_root = added.meta().root;

    assert_eq!(corpus.new_domains().added_since(last_root).await?.next().await?, None);
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `FeedQuery` in dpk-reader/src/corpus/feed/mod.rs.
#[test]
fn corpus_feed_feed_query() {
    use {dpk_reader::Corpus, ghcr_client::FolderStore};
    use dpk_reader::{Day, Paging};

    pollster::block_on(async {
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
    let day: Day = "2026-10-27".parse()?;
    let query = corpus.new_domains().since(day.start()).suffix(&"org".parse()?);

    let page = query.page(Paging::limit(100)).await?;
    assert_eq!(page.data[0].name, "example.org");
    assert_eq!(page.data[0].first_seen, day.into());
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `Follower` in dpk-reader/src/corpus/follower.rs.
#[test]
fn corpus_follower() {
    use ghcr_client::FolderStore;
    use dpk_reader::{Follower, Options};

    pollster::block_on(async {
    let store = FolderStore::new("tests/fixtures/corpus");
    let follower = Follower::new(store, Options::new());

    // For each request:
    let corpus = follower.corpus().await?.with_request_budget(200);
    let answer = corpus.name(&"www.example.com".parse()?).await?;
    assert!(answer.data.is_some() && !answer.meta.stale);
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `parse_typed` in dpk-reader/src/corpus/history.rs.
#[test]
fn corpus_history_parse_typed() -> Result<(), impl std::fmt::Debug> {
    use dpk_reader::WhichRoot;

    let now = "2026-10-27T12:00:00Z".parse()?;
    assert_eq!(WhichRoot::parse_typed("12", now)?, WhichRoot::Number(12));
    assert_eq!(WhichRoot::parse_typed("12h", now)?, WhichRoot::Time("2026-10-27T00:00:00Z".parse()?));
    Ok::<(), dpk_reader::Error>(())
}

/// The example of `revision` in dpk-reader/src/corpus/history.rs.
/// It is called by a test that checks what it prints.
fn corpus_history_revision() {
    use {dpk_reader::Corpus, ghcr_client::FolderStore};
    pollster::block_on(async {
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    let mut next = Some(corpus);
    while let Some(corpus) = next {
        next = corpus.previous().await?;
        let revision = corpus.revision(next.as_ref());
        println!("root {} added {} packs", revision.root_seq, revision.added.len());
    }
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `with_request_budget` in dpk-reader/src/corpus/mod.rs.
#[test]
fn corpus_with_request_budget() {
    use {dpk_reader::Corpus, ghcr_client::FolderStore};
    use dpk_reader::{ErrorKind, Paging};

    pollster::block_on(async {
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    let query = corpus.with_request_budget(1).subdomains(&"example.com".parse()?);
    assert_eq!(query.page(Paging::limit(100)).await.unwrap_err().kind(), ErrorKind::Budget);
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `PairQuery` in dpk-reader/src/corpus/pairs/mod.rs.
#[test]
fn corpus_pairs_pair_query() {
    use {dpk_reader::Corpus, ghcr_client::FolderStore};
    use dpk_reader::Paging;

    pollster::block_on(async {
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/pairs")).await?;
    let page = corpus.ip("192.0.2.0/24".parse()?).page(Paging::limit(100)).await?;
    assert_eq!(page.data[0].name, "www.example.com");
    assert_eq!(page.meta.month, Some("2026-10".parse()?));

    let aliases = corpus.cnames(&"www.example.com".parse()?).page(Paging::limit(100)).await?;
    assert_eq!(aliases.data[0].name, "shop.example.com");
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `page` in dpk-reader/src/corpus/query.rs.
#[test]
fn corpus_query_page() {
    use {dpk_reader::Corpus, ghcr_client::FolderStore};
    use dpk_reader::Paging;

    pollster::block_on(async {
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    let query = corpus.subdomains(&"example.com".parse()?);
    let first = query.page(Paging::limit(2)).await?;
    let second = query.page(Paging::limit(2).cursor(first.meta.next_cursor)).await?;
    assert_eq!(first.data[0].name, "api.example.com");
    assert_eq!(second.data[0].name, "mail.example.com");
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of the page of dpk-reader/src/hunt/mod.rs.
#[test]
fn hunt() -> Result<(), impl std::fmt::Debug> {
    use dpk_reader::answer::HitKind;
    use dpk_reader::hunt::Hunt;

    let hunt = Hunt::builder()
        .like("paypal.com")?
        .matching("*-login.*")?
        .exclude("example.org".parse()?)
        .build()?;

    let kind_of = |name: &str| Some(hunt.judge(&name.parse().unwrap())?[0].kind);
    assert_eq!(kind_of("pаypal.example"), Some(HitKind::LookAlike)); // With a Cyrillic а.
    assert_eq!(kind_of("secure-papyal.example"), Some(HitKind::Typo));
    assert_eq!(kind_of("bank-login.example"), Some(HitKind::Glob));
    assert_eq!([kind_of("www.paypal.com"), kind_of("paypal.example.org")], [None, None]);
    Ok::<(), dpk_reader::Error>(())
}

/// The example of the page of dpk-reader/src/lib.rs.
/// It is only compiled, because it would use the network.
fn crate_page() -> Result<(), impl std::fmt::Debug> {
    #[cfg(feature = "reqwest")] {
    use dpk_reader::{RegistryStore, blocking::Corpus};

    let corpus = Corpus::open(RegistryStore::public())?;
    for host in corpus.subdomains(&"example.com".parse()?).rows()? {
        println!("{}", host?.name);
    }
    } Ok::<(), dpk_reader::Error>(())
}

/// The example of the page of dpk-reader/src/lib.rs.
/// It is called by a test that checks what it prints.
fn crate_page_2() {
    mod dpk_reader { pub use {::dpk_reader::*, ghcr_client::FolderStore}; } // Also without `fs`.
    use dpk_reader::{Corpus, FolderStore};

    pollster::block_on(async {
    let folder = "tests/fixtures/corpus";
    let corpus = Corpus::open(FolderStore::new(folder)).await?;

    let mut rows = corpus.subdomains(&"example.com".parse()?).rows()?;
    while let Some(host) = rows.next().await? {
        println!("{} since {}", host.name, host.seen.first);
    }

    let answer = corpus.name(&"WWW.example.com".parse()?).await?;
    assert_eq!(answer.data.unwrap().host.seen.last.to_string(), "2026-10-27");
    assert_eq!(answer.meta.corpus_since.to_string(), "2026-10-26");
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `Options` in dpk-reader/src/options.rs.
#[test]
fn options() {
    use dpk_reader::{Cache, Options};

    // For a Worker or a small board.
    let options = Options::new().cache(Cache::new(4 << 20)).max_block_bytes(1 << 20);
}

/// The example of `MergedScan` in dpk-reader/src/pack/merged.rs.
#[test]
fn pack_merged_merged_scan() {
    use dpk_reader::pack::{LocalPack, MergedScan, Pack};
    use dpk_reader::{KeyRange, Options};

    #[cfg(feature = "std")]
    pollster::block_on(async {
    let pack = Pack::open(LocalPack::from_folder("tests/fixtures/pack")?, Options::new()).await?;
    let mut merged = MergedScan::new([pack.clone(), pack.clone()], KeyRange::all());
    let mut rows = 0;
    while merged.next().await?.is_some() {
        rows += 1;
    }
    assert_eq!(rows, pack.head().records());
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `Pack` in dpk-reader/src/pack/mod.rs.
/// It is called by a test that checks what it prints.
fn pack() {
    use dpk_reader::pack::{LocalPack, Pack};
    use dpk_reader::{KeyRange, Options};

    #[cfg(feature = "std")]
    pollster::block_on(async {
    let folder = "tests/fixtures/pack";
    let pack = Pack::open(LocalPack::from_folder(folder)?, Options::new()).await?;
    assert!(pack.get("com.example.www").await?.is_some());

    let mut scan = pack.scan(KeyRange::below(&"example.com".parse()?));
    while let Some(row) = scan.next().await? {
        println!("{}", row.name()?);
    }
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `Progress` in dpk-reader/src/progress.rs.
#[test]
fn progress() {
    pollster::block_on(async {
    use {dpk_reader::{Corpus, Progress}, ghcr_client::FolderStore};
    let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    let show = |it: Progress| eprintln!("{}: {} of {}", it.stage, it.done, it.total);
    corpus.audit().on_progress(&show).next().await?;
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}

/// The example of `Verifier` in dpk-reader/src/verify/mod.rs.
#[test]
fn verify_verifier() {
    use dpk_reader::pack::LocalPack;
    use dpk_reader::verify::{Check, Outcome, Verdict, Verifier};

    #[cfg(feature = "std")]
    pollster::block_on(async {
    let folder = "tests/fixtures/pack";
    let report = Verifier::new().verify(LocalPack::from_folder(folder)?, None).await?;
    assert_eq!(report.outcome(Check::Crc), Outcome::Pass);
    assert_eq!(report.outcome(Check::Sources), Outcome::Skip);
    assert_eq!(report.verdict(), Verdict::Ok);
    Ok::<(), dpk_reader::Error>(()) }).unwrap();
}
