/// The example of `parse_name` in frontends/sources/src/list/clean.rs.
#[test]
fn list_clean_parse_name() -> Result<(), impl std::fmt::Debug> {
    let name = dpk_sources::list::parse_name(" https://WWW.example.com:8443/about ")?;
    assert_eq!(name, "www.example.com");
    Ok::<(), dpk::Error>(())
}

/// The example of `Column` in frontends/sources/src/list/column.rs.
#[test]
fn list_column() -> Result<(), impl std::fmt::Debug> {
    use dpk_sources::list::Column;

    for text in ["Base Domain", "data.leaf_cert.all_domains", "2"] {
        assert_eq!(text.parse::<Column>()?.to_string(), text);
    }
    assert!("0".parse::<Column>().is_err());
    Ok::<(), dpk::Error>(())
}

/// The example of `day_in_name` in frontends/sources/src/list/date.rs.
#[test]
fn list_date_day_in_name() -> Result<(), impl std::fmt::Debug> {
    use dpk_sources::list::day_in_name;

    assert_eq!(day_in_name("nrd/com-20260114.txt.gz".as_ref())?, "2026-01-14".parse()?);
    assert!(day_in_name("01-02-2026.txt".as_ref()).is_err());
    Ok::<(), dpk::Error>(())
}

/// The example of `Format` in frontends/sources/src/list/format.rs.
#[test]
fn list_format() {
    use dpk_sources::list::Format;

    assert_eq!("zone".parse(), Ok(Format::Zone));
    assert_eq!(Format::from_path("lists/TOP.CSV.gz".as_ref()), Some(Format::Csv));
    assert_eq!(Format::from_path("example.com".as_ref()), None);
}

/// The example of the page of frontends/sources/src/list/mod.rs.
#[test]
fn list() -> Result<(), impl std::fmt::Debug> {
    use dpk::Name;
    use dpk_sources::list::List;

    let file = "Rank;Site\r\n1;Example.COM\r\n2;https://www.example.org/about\r\n3;192.0.2.1\r\n";

    let mut names = Vec::new();
    let tally = List::new("top.csv").read(
        file.as_bytes(),
        |text| Ok(Name::parse(&String::from_utf8_lossy(text)).map(|name| names.push(name))),
        |_refused| Ok(()),
    )?;

    assert_eq!(names, ["example.com", "www.example.org"]);
    assert_eq!(
        tally.samples()[0].to_string(),
        r#"line 4: "192.0.2.1": it ends in a number, like an IP address"#,
    );
    Ok::<(), dpk::Error>(())
}

/// The example of `List` in frontends/sources/src/list/mod.rs.
#[test]
fn list_2() -> Result<(), impl std::fmt::Debug> {
    use dpk_sources::list::{Format, List};

    let list = List::new("stdin").format(Format::Jsonl).column("cert.names".parse()?);
    let file = br#"{"log": "ct.example.net", "cert": {"names": ["a.example", "b.example"]}}"#;

    let tally = list.read(&file[..], |_name| Ok(Ok(())), |_refused| Ok(()))?;
    assert_eq!(tally.kept(), 2);
    Ok::<(), dpk::Error>(())
}

/// The example of `read_pairs` in frontends/sources/src/list/pairs/mod.rs.
#[test]
fn list_pairs_read_pairs() -> Result<(), impl std::fmt::Debug> {
    use dpk_sources::list::{Format, List, Value};

    let file = b"www.example.com. A 192.0.2.1\nexample.com. MX 10 mail.example.com.\n";
    let keep = |name: &[u8], value: Value<'_>| {
        assert_eq!((name, value), (&b"www.example.com."[..], Value::Address([192, 0, 2, 1].into())));
        Ok(Ok(()))
    };
    let tally = List::new("stdin").format(Format::Dns).read_pairs(&file[..], keep, |_| Ok(()))?;
    assert_eq!((tally.kept(), tally.skipped()), (1, 1));
    Ok::<(), dpk::Error>(())
}

/// The example of `Tally` in frontends/sources/src/list/tally.rs.
#[test]
fn list_tally() -> Result<(), impl std::fmt::Debug> {
    use dpk::{Name, Refusal};
    use dpk_sources::list::{List, Reason};

    let file = b"||a.example^\n||b.example^\n@@||c.example^\n||d..example^\n";
    let keep = |text: &[u8]| Ok(Name::parse(&String::from_utf8_lossy(text)).map(drop));
    let tally = List::new("ads.abp").read(&file[..], keep, |_refused| Ok(()))?;

    assert_eq!((tally.kept(), tally.skipped(), tally.refused()), (2, 1, 1));
    assert!(tally.reasons().eq([(Reason::Name(Refusal::LabelEmpty), 1)]));
    assert_eq!(tally.samples()[0].line(), 4);
    Ok::<(), dpk::Error>(())
}

/// The example of the page of frontends/sources/src/outside/mod.rs.
/// It is only compiled, because it would use the network.
fn outside() -> Result<(), impl std::fmt::Debug> {
    use dpk_directory::{Client, SecretKey};
    use dpk_sources::outside::{Export, Pull};
    use dpk_writer::{FolderStore, live::Fetch};

    // On the publisher's machine, where any web server serves the folder:
    let key = SecretKey::read("scanner.key".as_ref())?;
    Export::new().write(FolderStore::new("scans"), &key, "public".as_ref())?;

    // On ours:
    let (store, fetch) = (FolderStore::new("corpus"), Fetch::new());
    let pull = Pull::by_directory(key.public(), "my-scanner".parse()?, Client::new("https://directory.example")?);
    fetch.advance(&store, &[fetch.propose(&pull, &store)?])?;
    Ok::<(), Box<dyn std::error::Error>>(())
}

/// The example of the page of frontends/sources/src/publishers/mod.rs.
/// It is only compiled, because it would use the network.
fn publishers() -> Result<(), impl std::fmt::Debug> {
    use dpk_sources::publishers::{Publisher, Publishers};
    use dpk_writer::{FolderStore, live::Fetch};

    let (store, fetch) = (FolderStore::new("corpus"), Fetch::new());
    let publishers = Publishers::new().contact("ops@example.org");
    let proposal = publishers.propose(Publisher::Whoisds, &fetch, &store)?;
    for report in fetch.advance(&store, &[proposal])?.reports {
        println!("{}: {} records, {:?}", report.source, report.records, report.failures);
    }
    Ok::<(), dpk::Error>(())
}
