"""Ingesting lists, and compacting."""

import gzip
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import dpk
from support import NOW, many_names


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    return tmp_path / "corpus"


def names_in(folder: Path) -> list[str]:
    return [host.name for host in dpk.Corpus(folder).all_names()]


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("top.csv.gz", gzip.compress(b"rank;site\n1;A.example.com\n2;https://b.example.com/x\n")),
        ("hosts", b"# ads\n0.0.0.0 a.example.com\n0.0.0.0 b.example.com\n"),
        ("scan.jsonl", b'{"host": "a.example.com"}\n{"host": "b.example.com"}\n'),
    ],
    ids=["csv", "hosts", "jsonl"],
)
def test_a_list_s_format_needs_no_argument(tmp_path: Path, file_name: str, content: bytes) -> None:
    path = tmp_path / file_name
    path.write_bytes(content)
    assert dpk.ingest(tmp_path / "by-path", str(path)).kept == 2
    with path.open("rb") as file:
        dpk.ingest(tmp_path / "by-file", file)
    assert names_in(tmp_path / "by-path") == ["a.example.com", "b.example.com"]
    assert names_in(tmp_path / "by-file") == ["a.example.com", "b.example.com"]


def test_a_column_and_the_day_in_a_name(folder: Path, tmp_path: Path) -> None:
    path = tmp_path / "scan-2026-10-20.csv"
    path.write_text("from,to\na.example.com,b.example.com\n")
    dpk.ingest(folder, path, column=2, date="from-name", source="links", now=NOW)
    [host] = dpk.Corpus(folder, now=NOW).all_names()
    assert host.sightings == (dpk.Sighting("links", date(2026, 10, 20), date(2026, 10, 20)),)
    assert host.name == "b.example.com"


def test_any_iterable_of_lines(folder: Path, tmp_path: Path) -> None:
    path = tmp_path / "names.txt"
    path.write_text("a.example.com\n")
    with path.open() as lines:
        dpk.ingest(folder, lines)
    dpk.ingest(folder, pl.Series(["b.example.com"]))
    # A cursor may be used only on the thread that made it.
    with closing(sqlite3.connect(":memory:")) as database:
        dpk.ingest(folder, (name for (name,) in database.execute("select 'c.example.com'")))
    assert names_in(folder) == ["a.example.com", "b.example.com", "c.example.com"]
    assert not dpk.ingest(folder, ["c.example.com"]).changed


def test_refused_lines_are_reported_without_their_passwords(folder: Path) -> None:
    bad = ["co.uk", "x.example.com\ny.example.com", "\udc80.com", "ftp://me:hunter2@bad..name/"]
    with pytest.warns(dpk.RefusedLinesWarning, match='4 lines were refused.*line 6: "co.uk"'):
        ingested = dpk.ingest(folder, [*many_names(5), *bad])
    assert (ingested.kept, ingested.refused, sum(ingested.reasons.values())) == (5, 4, 4)
    assert [refused.line for refused in ingested.refused_lines] == [6, 7, 8, 9]
    assert "hunter2" not in repr(ingested.refused_lines)
    assert names_in(folder) == list(many_names(5))


@pytest.mark.parametrize("names", [[], ["not a name", "nor this", "a.example.com"]])
def test_a_list_with_too_few_names_is_an_error(folder: Path, names: list[str]) -> None:
    with pytest.raises(dpk.InvalidInputError):
        dpk.ingest(folder, names)
    with pytest.raises(dpk.NoCorpusError):
        dpk.Corpus(folder)


def test_nothing_is_kept_of_an_iterable_that_raises(folder: Path) -> None:
    def scan() -> Iterator[str]:
        yield from many_names(20_000)
        raise TimeoutError

    root = dpk.ingest(folder, ["a.example.com"]).root
    with pytest.raises(TimeoutError):
        dpk.ingest(folder, scan())
    with pytest.raises(TypeError, match="expected a str, and got NoneType"):
        dpk.ingest(folder, ["b.example.com", None])  # type: ignore[list-item]
    assert dpk.Corpus(folder).root == root


def test_a_bad_argument_leaves_the_iterable_untouched(folder: Path) -> None:
    names = iter(["a.example.com"])
    with pytest.raises(dpk.InvalidArgumentError, match="in the future"):
        dpk.ingest(folder, names, date=date(2026, 10, 29), now=NOW)
    assert list(names) == ["a.example.com"]


def test_a_missing_file_is_named(folder: Path, tmp_path: Path) -> None:
    with pytest.raises(OSError, match=r"absent\.txt"):
        dpk.ingest(folder, tmp_path / "absent.txt")


def test_addresses_go_by_the_month(folder: Path) -> None:
    dpk.ingest(folder, ["192.0.2.7,a.example.com"], month="2026-09", now=NOW)
    query = dpk.Corpus(folder, now=NOW).ip("192.0.2.7")
    assert query.months() == ["2026-09"]
    assert [row.name for row in query] == ["a.example.com"]


def test_compacting_builds_the_feed_once(folder: Path) -> None:
    dpk.ingest(folder, ["a.example.com"], date=date(2026, 10, 27), now=NOW)
    with pytest.raises(dpk.MissingDatasetError):
        dpk.Corpus(folder, now=NOW).new_domains().count()

    compacted = dpk.compact(folder, now=NOW, new_names=False, dumps=False)
    corpus = dpk.Corpus(folder, now=NOW)
    assert (compacted.changed, compacted.root, compacted.dumps) == (True, corpus.root, ())
    assert "names-d-20261027" in compacted.built
    assert corpus.new_domains().count() == 1
    with pytest.raises(dpk.MissingDatasetError):
        corpus.new_names().count()
    assert not dpk.compact(folder, now=NOW, new_names=False, dumps=False).changed
