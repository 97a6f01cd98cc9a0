"""No row is skipped or repeated, and an answer that may lack rows says so."""

import itertools
import warnings
from datetime import date
from pathlib import Path
from typing import Any

import pytest

import dpk
from support import LARGE_COUNT, NOW, STREAMED_STORE, many_names


def test_pages_add_up_to_the_rows(corpus: dpk.Corpus) -> None:
    queries: list[dpk.Query[Any]] = [
        corpus.all_names(),
        corpus.new_names(),
        corpus.ip("192.0.2.0/24"),
    ]
    for query in queries:
        page = query.page(1)
        rows: list[object] = [*page.data]
        while page.meta.next_cursor:
            page = query.page(3, page.meta.next_cursor)
            rows += page.data
        assert len(rows) > 1
        assert rows == list(query)


@pytest.mark.parametrize("taken", [0, 1, 4095, 4096, 5000])
def test_an_iterator_s_cursor_starts_at_its_next_row(large: dpk.Corpus, taken: int) -> None:
    query = large.all_names()
    rows = query.rows()
    assert len(list(itertools.islice(rows, taken))) == taken
    resumed = query.rows(rows.meta.next_cursor)
    assert next(resumed) == next(rows)


def test_a_long_scan_gives_every_name(large: dpk.Corpus) -> None:
    rows = large.all_names().rows()
    assert [host.name for host in rows] == list(many_names(LARGE_COUNT))
    assert (rows.meta.next_cursor, rows.meta.sources_used) == (None, ("local",))


def test_a_budget_ends_a_page_early(large: dpk.Corpus) -> None:
    page = large.all_names(match="absent").page(10, block_budget=2)
    assert (page.data, page.meta.partial) == ([], True)
    assert page.meta.next_cursor is not None


def test_a_cursor_is_only_for_its_own_query(corpus: dpk.Corpus) -> None:
    cursor = corpus.all_names().page(1).meta.next_cursor
    with pytest.raises(dpk.InvalidArgumentError, match="another query"):
        corpus.all_domains().page(1, cursor)


def test_a_failed_iterator_keeps_failing(damaged_store: Path, large: dpk.Corpus) -> None:
    rows = dpk.Corpus(damaged_store, now=NOW).all_names().rows()
    given: list[dpk.Host] = []
    with pytest.raises(dpk.PackError):
        given.extend(rows)
    with pytest.raises(dpk.CorruptError):
        next(rows)
    rest = list(large.all_names().rows(rows.meta.next_cursor))
    assert given
    assert len(given) + len(rest) == LARGE_COUNT


def test_a_missing_pack_is_warned_of_at_the_caller_s_line(damaged_store: Path) -> None:
    rows = dpk.Corpus(damaged_store, now=NOW, allow_missing_packs=True).all_names().rows()
    with pytest.warns(dpk.IncompleteWarning, match="may lack rows") as caught:
        assert len(list(rows)) < LARGE_COUNT
    assert [warning.filename for warning in caught] == [__file__]
    assert len(rows.meta.packs_missing) == len(rows.meta.warnings) == 1


def test_a_day_that_is_not_compacted_is_warned_of(tmp_path: Path) -> None:
    dpk.ingest(tmp_path, ["a.example.com"], date="2026-10-26", now=NOW)
    dpk.compact(tmp_path, now=NOW)
    dpk.ingest(tmp_path, ["b.example.org"], date="2026-10-27", now=NOW)
    query = dpk.Corpus(tmp_path, now=NOW).new_domains()

    with pytest.warns(dpk.IncompleteWarning, match="2026-10-27"):
        rows = query.rows()
    assert [row.name for row in rows] == ["example.com"]
    assert rows.meta.window is not None
    assert rows.meta.window.unbuilt_days == (date(2026, 10, 27),)
    assert any("warming" in caveat for caveat in rows.meta.caveats)

    with warnings.catch_warnings(action="error"), pytest.raises(dpk.IncompleteWarning):
        query.page(1)


def test_a_source_that_is_down_is_warned_of() -> None:
    corpus = dpk.Corpus(STREAMED_STORE, now="2027-06-01")
    with pytest.warns(dpk.IncompleteWarning, match="is down: its data ends at"):
        meta = corpus.domain("fresh.test").meta
    assert {failed.status for failed in meta.sources_failed} == {"down"}
