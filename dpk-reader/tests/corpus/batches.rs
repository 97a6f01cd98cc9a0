//! Queries that ask about several names at once.

use dpk::{ErrorKind, Result};
use dpk_fixtures::corpus::{assert_fails, ingest, name, open, suffix_list};
use dpk_reader::blocking::Corpus;
use dpk_writer::MemoryStore;

fn corpus() -> Result<Corpus<MemoryStore>> {
    let store = MemoryStore::default();
    ingest(&store, "one", 1, &["a.com", "x.a.com", "y.x.a.com", "x.a-b.com"])?;
    ingest(&store, "two", 2, &["x.b.org", "x.c.org"])?;
    open(store)
}

#[test]
fn subdomains_of_many_come_once_each_in_key_order() -> Result<()> {
    let corpus = corpus()?;
    for (domains, expected) in [
        ("", ""),
        ("b.org a.com b.org", "x.a.com y.x.a.com x.b.org"),
        ("x.a.com a.com", "x.a.com y.x.a.com"),
        ("a.com a-b.com absent.net", "x.a-b.com x.a.com y.x.a.com"),
    ] {
        let rows = corpus.subdomains_of(domains.split_whitespace().map(name)).rows()?;
        let names = rows.map(|host| Ok(host?.name.into())).collect::<Result<Vec<String>>>()?;
        assert_eq!(names.join(" "), expected, "{domains}");
    }
    Ok(())
}

#[test]
fn dossiers_keep_the_order_of_the_question() -> Result<()> {
    let corpus = corpus()?;
    let names = ["b.org", "absent.net", "deep.x.a.com", "b.org"].map(name);
    let answer = corpus.dossiers(&names)?;
    let counts = answer.data.iter().map(|domain| Some(domain.as_ref()?.names.as_ref()?.count));
    assert_eq!(Vec::from_iter(counts), [Some(1), None, Some(3), Some(1)]);
    for (name, found) in names.iter().zip(answer.data) {
        assert_eq!(found, corpus.dossier(name)?.data);
    }
    assert_eq!(answer.meta.sources_used, ["one".parse()?, "two".parse()?]);

    let with_suffix = corpus.dossiers(&["a.com", "co.uk"].map(name));
    assert_fails(with_suffix, ErrorKind::InvalidArgument, "co.uk is a public suffix");
    Ok(())
}

#[test]
fn an_extended_meta_lists_each_source_and_pack_once() -> Result<()> {
    let corpus = corpus()?;
    let one = corpus.name(&name("a.com"))?.meta;
    let two = corpus.name(&name("x.b.org"))?.meta;
    let mut expected = two.clone();
    expected.sources_used = vec!["one".parse()?, "two".parse()?];
    expected.tiers_read = [&two.tiers_read[..], &one.tiers_read].concat();
    assert_eq!(expected.tiers_read.len(), 2);

    let mut meta = two.clone();
    for other in [one.clone(), two, one] {
        meta.extend(other);
    }
    assert_eq!(meta, expected);
    Ok(())
}

#[test]
fn only_an_icann_suffix_lacks_the_required_domain() -> Result<()> {
    let list = suffix_list("");
    assert_eq!(list.require_domain(&name("a.b.co.uk"))?, "b.co.uk");
    assert_eq!(list.require_domain(&name("pages.org"))?, "pages.org");
    for suffix in ["co.uk", "com"] {
        assert_fails(list.require_domain(&name(suffix)), ErrorKind::InvalidArgument, suffix);
    }
    Ok(())
}
