//! `dpk mirror`, and answers from a copy that lacks packs.

use crate::fixture::{SUBDOMAINS, Sandbox};

#[test]
fn a_copy_of_one_dataset_fails_or_warns_where_another_is_needed() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("mirror names --dataset NAMES").ok().says("2 of 2 packs");
    assert_eq!(sandbox.dpk("subdomains --store names example.com").ok().lines(), SUBDOMAINS);
    assert_eq!(sandbox.dpk("verify --store names --dataset names").ok().lines().len(), 2);
    sandbox.dpk("verify --store names").exits(1).says("2 of 4 packs failed");
    sandbox.dpk("verify --store names --dataset feed").fails(1, "no feed dataset");

    sandbox.query("mirror domains --dataset domains").ok();
    sandbox.dpk("subdomains --store domains example.com").fails(1, "obs:crawl.20261026");
    let degraded = |line| sandbox.dpk(&format!("{line} --store domains --allow-missing-packs"));
    let list = degraded("subdomains example.com --format json --quiet");
    list.ok().says("may lack rows: obs:crawl.20261026").says("may lack rows: obs:scan.20261027");
    assert_eq!(list.json()["meta"]["packs_missing"].as_array().unwrap().len(), 2);
    degraded("name www.example.com").fails(1, "none of the packs that could be read");
    assert_eq!(degraded("domain example.com").ok().says("may lack").lines()[0], "example.com");
}

#[test]
fn a_corpus_of_ones_own_is_not_overwritten_by_mistake() {
    let sandbox = Sandbox::with_corpus();
    sandbox.dpk("ingest --store own --psl short.dat scan.txt").ok();
    sandbox.query("mirror own").fails(1, "another corpus");
    sandbox.query("mirror own --force").ok();
    sandbox.query("mirror corpus").ok().says("Copied 0 of 4");
}
