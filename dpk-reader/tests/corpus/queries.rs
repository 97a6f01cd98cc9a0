//! Random corpora answer as the model does.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use dpk::{Dataset, Digest, Name, Result};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{audit, hosts, ingest, name, open, random_name};
use dpk_reader::answer::Meta;
use dpk_reader::blocking::Corpus;
use dpk_reader::{Store, TimeBasis};
use dpk_writer::MemoryStore;
use futures_util::TryStreamExt;
use pollster::block_on;

use crate::model::{Known, Model, Question, deliveries, domain_of, row_of, store_of};

fn for_each_corpus(
    seeds: std::ops::Range<u64>,
    check: impl Fn(&Corpus<Remote>, &Model, &mut Random) -> Result<()>,
) -> Result<()> {
    for seed in seeds {
        println!("seed {seed}");
        let random = &mut Random(seed);
        let deliveries = deliveries(random, 1 + seed as usize % 6, 0);
        let store = Remote::new(&store_of(random, &deliveries)?, Fault::None);
        check(&open(store)?, &Model::of(&deliveries), random)?;
    }
    Ok(())
}

fn random_names(random: &mut Random) -> Vec<Name> {
    (0..30).map(|number| name(&random_name(random, 1 + number % 3))).collect()
}

#[track_caller]
fn assert_used<'a>(meta: &Meta, found: impl IntoIterator<Item = &'a Known>) {
    let sources = BTreeSet::from_iter(found.into_iter().flat_map(|known| known.sources.keys()));
    assert_eq!(
        Vec::from_iter(meta.sources_used.iter().map(|id| id.as_str())),
        Vec::from_iter(sources)
    );
}

#[test]
fn lists_match_the_model_as_rows_and_as_streams() -> Result<()> {
    for_each_corpus(0..12, |corpus, model, random| {
        for _ in 0..25 {
            let question = model.question(random);
            let expected = model.answer(&question);

            let mut rows = question.blocking(corpus).rows()?;
            let hosts = rows.by_ref().collect::<Result<Vec<_>>>()?;
            assert_eq!(Vec::from_iter(hosts.iter().map(row_of)), expected, "{question:?}");
            assert_used(&rows.meta(), expected.iter().map(|(_, known)| known));
            assert_eq!(rows.meta().next_cursor, None);

            let stream = question.not_blocking(corpus).rows()?.into_stream();
            assert_eq!(block_on(stream.try_collect::<Vec<_>>())?, hosts);
        }
        Ok(())
    })
}

#[test]
fn names_match_the_model_alone_and_in_a_batch() -> Result<()> {
    for_each_corpus(12..18, |corpus, model, random| {
        let names = random_names(random);
        let batch = corpus.names(&names)?;
        assert_eq!(batch.data.len(), names.len());
        assert_used(&batch.meta, names.iter().filter_map(|name| Some(&model.name(name)?.1)));
        for (name, found) in names.iter().zip(batch.data) {
            assert_eq!(block_on(corpus.as_async().name(name))?.data, found);
            assert_eq!(found.as_ref().map(|found| row_of(&found.host)).as_ref(), model.name(name));
            assert!(found.is_none_or(|found| found.domain.unwrap() == *domain_of(name.as_str())));
        }
        Ok(())
    })
}

#[test]
fn domains_and_dossiers_match_the_model() -> Result<()> {
    for_each_corpus(18..24, |corpus, model, random| {
        let names = random_names(random);
        let batch = corpus.domains(&names)?.data;
        assert_eq!(batch.len(), names.len());
        for (name, found) in names.iter().zip(batch) {
            let domain = domain_of(name.as_str());
            let alone = corpus.domain(name)?;
            let known = model.domains.get(&domain);
            assert_eq!(alone.data, found);
            assert_used(&alone.meta, known);
            let normalised = alone.meta.input_normalised_to.map(String::from);
            assert_eq!(normalised.as_ref(), Some(&domain).filter(|domain| *name != ***domain));
            assert_eq!(found.as_ref().map(|found| Known::of(&found.seen)).as_ref(), known);
            let Some((found, known)) = found.zip(known) else { continue };

            let evidence = found
                .evidence
                .iter()
                .map(|evidence| (evidence.source.as_str(), (evidence.basis.unwrap(), evidence.at)));
            let expected = known
                .sources
                .iter()
                .filter_map(|(id, &(first, _))| Some((&**id, (*model.bases.get(id)?, first))));
            assert_eq!(BTreeMap::from_iter(evidence), expected.collect());
            assert!(found.evidence.is_sorted_by_key(|evidence| evidence.tier));

            let mut below = model.answer(&Question::all_under(&domain));
            below.sort_by_key(|(_, known)| Reverse(known.sighting(TimeBasis::Last).span().end()));
            let mut dossier = corpus.dossier(name)?.data.unwrap();
            let summary = dossier.names.take().unwrap();
            assert_eq!(dossier, found);
            assert_eq!(summary.count, below.len());
            assert!(!summary.count_capped);
            let most_recent = below.into_iter().take(20).map(|(name, _)| name);
            assert_eq!(summary.sample, Vec::from_iter(most_recent));
        }
        Ok(())
    })
}

#[test]
fn a_dossier_counts_ten_thousand_names_at_most() -> Result<()> {
    let store = MemoryStore::default();
    let summary = || {
        open(&store)?
            .dossier(&name("example.com"))
            .map(|answer| answer.data.unwrap().names.unwrap())
    };
    ingest(&store, "local", 1, &hosts(10_000))?;
    assert_eq!(summary().map(|names| (names.count, names.count_capped))?, (10_000, false));
    ingest(&store, "local", 2, &["example.com"])?;
    assert_eq!(summary().map(|names| (names.count, names.count_capped))?, (10_000, true));
    Ok(())
}

#[test]
fn a_corpus_begins_and_ends_with_its_data() -> Result<()> {
    for_each_corpus(24..32, |corpus, model, _| {
        let any = name("a.com");
        let status = corpus.status();
        let as_of = model.spans.values().flatten().map(|span| span.end()).max();
        let metas = [
            (Dataset::Names, corpus.name(&any)?.meta),
            (Dataset::Domains, corpus.domain(&any)?.meta),
        ];
        for (dataset, meta) in metas {
            let since = model.spans[&dataset].iter().map(|span| span.start().day()).min();
            assert_eq!(meta.root, corpus.digest());
            assert_eq!(Some(meta.as_of), as_of);
            assert_eq!(Some(meta.corpus_since), since);
        }
        assert_eq!(status.as_of, as_of);
        assert_eq!(
            BTreeSet::from_iter(status.sources.iter().map(|source| source.id.as_str())),
            model.sources
        );
        Ok(())
    })
}

/// Returns all that a corpus answers, without the names of its root and its packs.
fn everything(corpus: &Corpus<impl Store>, model: &Model) -> Result<String> {
    let mut said = String::new();
    for suffix in ["com", "org", "uk"] {
        let rows = corpus.names_under(&name(suffix)).rows()?;
        said += &format!("{:#?}", rows.collect::<Result<Vec<_>>>()?);
    }
    let domains = Vec::from_iter(model.domains.keys().map(|domain| name(domain)));
    let mut domains = corpus.domains(&domains)?;
    domains.meta.root = Digest::of(b"");
    domains.meta.tiers_read.clear();
    let mut sources = corpus.status().sources;
    sources.sort_by_key(|source| source.id.clone());
    Ok(format!("{said}{domains:#?}{sources:#?}"))
}

#[test]
fn the_order_of_arrival_changes_no_answer() -> Result<()> {
    for seed in 0..3 {
        let random = &mut Random(seed);
        let deliveries = deliveries(random, 8 - 2 * seed as usize, 0);
        let model = Model::of(&deliveries);
        let one = store_of(random, &deliveries)?;
        let other = store_of(random, &deliveries)?;
        let [said, said_too] = [&one, &other].map(|store| everything(&open(store)?, &model));
        assert!(said? == said_too?, "seed {seed}");
        audit(&other)?;
    }
    Ok(())
}
