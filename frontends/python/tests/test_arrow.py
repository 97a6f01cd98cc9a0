"""Queries as tables in polars and DuckDB."""

import importlib.util
from datetime import UTC, datetime, time
from pathlib import Path

import duckdb
import polars as pl
import pytest

import dpk
from support import LARGE_COUNT, NOW, many_names, run_python

TIME = pl.Datetime("us", "UTC")
HIT = pl.Struct({"rule": pl.String, "kind": pl.String, "score": pl.UInt8, "place": pl.String})
HOST_SCHEMA = {
    "name": pl.String,
    "first_seen": TIME,
    "first_seen_precision": pl.String,
    "last_seen": TIME,
    "last_seen_precision": pl.String,
    "sources": pl.List(pl.String),
    "wild": pl.Boolean,
    "exact": pl.Boolean,
    "censored": pl.Boolean,
    "matched": pl.List(HIT),
}


def as_in_a_table(host: dpk.Host) -> tuple[object, ...]:
    first = datetime.combine(host.first_seen, time(), UTC)
    last = datetime.combine(host.last_seen, time(), UTC)
    hits = [hit._asdict() for hit in host.matched]
    flags = (host.wild, host.exact, host.censored)
    return (host.name, first, "day", last, "day", list(host.sources), *flags, hits)


def test_these_tests_run_without_pyarrow() -> None:
    assert importlib.util.find_spec("pyarrow") is None


def test_a_table_has_the_same_rows(corpus: dpk.Corpus) -> None:
    for query in [corpus.all_names(), corpus.all_names(like="example", match="mail")]:
        frame = pl.DataFrame(query)
        assert frame.schema == HOST_SCHEMA
        assert frame.rows() == [as_in_a_table(host) for host in query]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_table_has_every_row(large_store: Path, threads: int) -> None:
    query = dpk.Corpus(large_store, now=NOW, threads=threads).all_names()
    frame = pl.DataFrame(query)
    assert frame["name"].to_list() == list(many_names(LARGE_COUNT))
    assert frame.drop("name").unique().rows() == [as_in_a_table(next(iter(query)))[1:]]


def test_an_empty_table_has_its_columns(corpus: dpk.Corpus) -> None:
    frame = pl.DataFrame(corpus.subdomains("absent.com"))
    assert (frame.height, frame.schema) == (0, HOST_SCHEMA)


def test_batches_that_are_alike_and_batches_that_differ(large_store: Path, tmp_path: Path) -> None:
    # The batches end after 2,048 rows and then after each 65,536. So the second is wholly of the
    # later list, the third is mixed, and the others are of the earlier list alone.
    names = list(many_names(LARGE_COUNT))
    later = [*names[2048 : 2048 + 65_536], names[100_000]]
    dpk.ingest(tmp_path, later, source="later", date="2026-10-28", now=NOW)
    frame = pl.DataFrame(dpk.Corpus([large_store, tmp_path], now=NOW).all_names())

    assert frame["name"].to_list() == names
    assert frame.filter(pl.col("last_seen").dt.day() == 28)["name"].to_list() == later
    assert frame.filter(pl.col("sources").list.contains("later"))["name"].to_list() == later


@pytest.mark.filterwarnings("ignore::dpk.IncompleteWarning")
def test_a_feed_has_the_precision_of_each_time(streamed: dpk.Corpus, corpus: dpk.Corpus) -> None:
    frame = pl.DataFrame(streamed.new_domains())
    assert frame.row(0, named=True) == {
        "name": "early.test",
        "first_seen": datetime(2027, 2, 10, 10, 5, tzinfo=UTC),
        "first_seen_precision": "second",
        "sources": ["oi-nrd"],
        "bases": ["nrd-list"],
        "class": "single",
        "registered_basis": None,
        "registered_confidence": None,
        "flags": ["provisional"],
        "shared": False,
        "wild": False,
        "matched": [],
    }
    assert frame["first_seen_precision"][1] == "day"
    assert frame.schema == pl.DataFrame(corpus.new_sites()).schema


def test_tables_of_pairs(corpus: dpk.Corpus) -> None:
    assert pl.DataFrame(corpus.ip("192.0.2.1")).to_dicts() == [
        {
            "name": "www.example.com",
            "address": "192.0.2.1",
            "domain": "example.com",
            "suffix": "com",
            "wild": False,
        }
    ]
    assert pl.DataFrame(corpus.cnames_below("net")).to_dicts() == [
        {"name": "shop.fresh.co.uk", "target": "edge.cdn.example.net", "wild": False}
    ]


def test_duckdb_finds_a_query_by_its_variable(corpus: dpk.Corpus) -> None:
    hosts = corpus.subdomains("example.com")  # noqa: F841
    with duckdb.connect() as database:
        by_crawl = "select name from hosts where list_contains(sources, 'crawl') order by name"
        assert database.sql(by_crawl).fetchall() == [("mail.example.com",), ("www.example.com",)]
        assert database.sql("select count(*) from hosts a, hosts b").fetchall() == [(16,)]


def test_duckdb_writes_parquet(large: dpk.Corpus, tmp_path: Path) -> None:
    with duckdb.connect() as database:
        database.register("hosts", large.all_names())
        database.table("hosts").write_parquet(str(tmp_path / "names.parquet"))
    assert pl.read_parquet(tmp_path / "names.parquet").equals(pl.DataFrame(large.all_names()))


def test_a_failure_in_a_stream_is_never_a_short_table(damaged_store: Path) -> None:
    query = dpk.Corpus(damaged_store, now=NOW).all_names()
    assert len(query.page(100_000).data) == 100_000
    with pytest.raises(Exception, match=r"dpk \(pack\)"):
        pl.DataFrame(query)
    with duckdb.connect() as database, pytest.raises(duckdb.Error, match=r"dpk \(pack\)"):
        database.sql("select count(*) from query").fetchall()


def test_a_stream_warns_of_a_missing_pack(damaged_store: Path) -> None:
    query = dpk.Corpus(damaged_store, now=NOW, allow_missing_packs=True).all_names()
    with pytest.warns(dpk.IncompleteWarning, match="may lack rows"):
        assert pl.DataFrame(query).height < LARGE_COUNT
    with duckdb.connect() as database, pytest.warns(dpk.IncompleteWarning, match="may lack rows"):
        database.sql("select count(*) from query").fetchall()


def test_rows_are_a_table_once_and_keep_their_meta(corpus: dpk.Corpus) -> None:
    rows = corpus.subdomains("example.com").rows()
    next(rows)
    assert pl.DataFrame(rows).height == 3
    assert rows.meta.sources_used == ("crawl", "scan")
    with pytest.raises(dpk.InvalidArgumentError, match="works once"):
        pl.DataFrame(rows)


def test_duckdb_cannot_scan_the_same_rows_twice(corpus: dpk.Corpus) -> None:
    with duckdb.connect() as database:
        database.register("once", corpus.all_names().rows())
        assert database.sql("select count(*) from once").fetchall() == [(8,)]
        database.register("twice", corpus.all_names().rows())
        with pytest.raises(Exception, match="works once"):
            database.sql("select count(*) from twice a, twice b").fetchall()


def test_memory_does_not_grow_with_the_rows(tmp_path: Path) -> None:
    count = 1_000_000
    names = (f"{number}.a-label-that-makes-each-name-long.big.example" for number in range(count))
    dpk.ingest(tmp_path, names, compression="fast")
    program = """
        import pathlib, sys, duckdb, dpk

        def peak_mib():
            # The peak that `getrusage` gives would start from that of the parent process.
            status = pathlib.Path("/proc/self/status").read_text().split()
            return int(status[status.index("VmHWM:") + 1]) >> 10

        hosts = dpk.Corpus(sys.argv[1]).all_names()
        duckdb.sql("set threads = 2; set enable_progress_bar = false")
        duckdb.sql("select count(name) from (from hosts limit 100000)").fetchall()
        before = peak_mib()
        print(duckdb.sql("select count(name) from hosts").fetchall()[0][0], peak_mib() - before)
    """
    rows, growth_mib = map(int, run_python(program, tmp_path).split())
    assert rows == count
    # The names alone take over 60 MiB in a table. A busy machine has been seen to add 30.
    assert growth_mib < 45
