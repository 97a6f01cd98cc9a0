"""Bad arguments get a clear error, and every keyword that the types offer exists."""

import pickle
import re
import typing
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pytest

import dpk
from support import REPOSITORY


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"sinse": "7d"}, 'no option "sinse"'),
        ({"since": "soon"}, 'since: "soon" is not a time'),
        ({"since": timedelta(days=-1)}, "must not be negative"),
        ({"since": timedelta.max}, "since:"),
        ({"since": 7}, "since: expected a string"),
        ({"like": []}, "like: the list is empty"),
        ({"regex": "("}, "regex:"),
        ({"max_depth": -1}, "max_depth: give a whole number"),
        ({"max_depth": 10**30}, "max_depth: give a whole number"),
        ({"max_depth": float("nan")}, "out of range"),
        ({"match": "\udc80"}, "not Unicode"),
        ({"sources": "nobody"}, "nobody"),
    ],
)
def test_a_bad_filter(corpus: dpk.Corpus, filters: dict[str, Any], message: str) -> None:
    with pytest.raises(dpk.InvalidArgumentError, match=re.escape(message)):
        list(corpus.subdomains("example.com", **filters))


@pytest.mark.parametrize("value", [b"example.com", [1], 7, None, object()])
def test_a_value_of_the_wrong_type(corpus: dpk.Corpus, value: Any) -> None:
    calls: list[Callable[[Any], object]] = [corpus.subdomains, corpus.names, corpus.ip, corpus.name]
    for call in calls:
        with pytest.raises(TypeError):
            call(value)


@pytest.mark.parametrize(
    "options",
    [{"timeout": 0}, {"retry_for": -1}, {"threads": 0}, {"cache_size": 1}, {"root": "x"}, {"y": 1}],
)
def test_a_bad_option(store: Path, options: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match=next(iter(options))):
        dpk.Corpus(store, **options)


def test_a_bad_store_or_limit(corpus: dpk.Corpus, tmp_path: Path) -> None:
    with pytest.raises(dpk.InvalidArgumentError, match="the list is empty"):
        dpk.Corpus([])
    with pytest.raises(dpk.InvalidArgumentError):
        dpk.Corpus("")
    with pytest.raises(dpk.NoCorpusError, match=re.escape(str(tmp_path))) as caught:
        dpk.Corpus(tmp_path)
    assert pickle.loads(pickle.dumps(caught.value)).kind == "no-corpus"
    with pytest.raises(dpk.InvalidArgumentError, match="limit"):
        corpus.all_names().page(0)
    with pytest.raises(dpk.UnknownSuffixError):
        list(corpus.new_domains(suffixes="con"))


def test_the_ends_of_time_can_be_asked_for(corpus: dpk.Corpus) -> None:
    since = datetime.min.replace(tzinfo=UTC)
    with pytest.warns(dpk.IncompleteWarning, match="ends at"):
        page = corpus.new_domains(since=since, until="9999-12-30").page(1)
    assert len(page.data) == 1


def test_a_password_is_in_no_message(corpus: dpk.Corpus) -> None:
    calls: list[Callable[[str], object]] = [
        dpk.Corpus,
        dpk.compact,
        dpk.normalize,
        corpus.name,
        corpus.subdomains,
    ]
    for call in calls:
        with pytest.raises(dpk.InvalidArgumentError) as caught:
            call("http://me:hunter2@127.0.0.1:1/corpus")
        assert "hunter2" not in str(caught.value)


def test_each_kind_of_error_has_a_class() -> None:
    source = (REPOSITORY / "dpk/src/error.rs").read_text()
    kinds = set(re.findall(r'Self::\w+(?:\(_\))? => "([a-z-]+)"', source))
    classes = [getattr(dpk, name) for name in dpk.__all__ if re.fullmatch(r"\w+Error", name)]
    assert {cls.kind for cls in classes} == kinds


def test_the_types_offer_exactly_the_filters_that_exist(corpus: dpk.Corpus) -> None:
    cases: list[tuple[Callable[..., object], list[str], type]] = [
        (corpus.subdomains, ["example.com"], dpk.NameFilters),
        (corpus.all_names, [], dpk.WholeCorpusFilters),
        (corpus.new_domains, [], dpk.FeedFilters),
        (corpus.ip, ["192.0.2.1"], dpk.PairFilters),
    ]
    for query, subject, filters in cases:
        with pytest.raises(dpk.InvalidArgumentError) as caught:
            query(*subject, unknown=1)
        known = str(caught.value).partition(" only ")[2].split(", ")
        assert set(known) == set(typing.get_type_hints(filters))


@pytest.mark.parametrize(
    "arguments",
    [
        # With an option that is refused too, a fault here could not reach the public corpus.
        {"store": None, "threads": 0},
        {"store": "corpus", "credentials": {"user": "reader", "password": "secret"}},
        {"store": "corpus", "credentials": {"reader", "secret"}},
    ],
)
def test_arguments_that_would_be_taken_for_others(arguments: dict[str, Any]) -> None:
    with pytest.raises(TypeError, match="expected a"):
        dpk.Corpus(**arguments)


def test_an_answer_cannot_pass_for_a_finding(corpus: dpk.Corpus) -> None:
    with pytest.raises(TypeError, match="test its `data`"):
        bool(corpus.name("unknown.example.com"))
