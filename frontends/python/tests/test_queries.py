"""Each query gives the rows that its filters ask for."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone
from ipaddress import ip_address, ip_network
from pathlib import Path

import pytest

import dpk
from support import NOW


def names(rows: Iterable[dpk.Host | dpk.Arrival | dpk.Resolution | dpk.Alias]) -> list[str]:
    return [row.name for row in rows]


def test_a_host_has_each_source_s_sightings(corpus: dpk.Corpus) -> None:
    *_, www = corpus.subdomains("Example.COM")
    assert www == dpk.Host(
        name="www.example.com",
        first_seen=date(2026, 10, 25),
        last_seen=date(2026, 10, 27),
        sources=("crawl", "scan"),
        wild=False,
        exact=True,
        censored=True,
        matched=(),
        sightings=(
            dpk.Sighting("crawl", first_seen=date(2026, 10, 27), last_seen=date(2026, 10, 27)),
            dpk.Sighting("scan", first_seen=date(2026, 10, 25), last_seen=date(2026, 10, 26)),
        ),
    )
    assert type(www.first_seen) is date


def test_a_query_can_be_iterated_again(corpus: dpk.Corpus) -> None:
    query = corpus.subdomains("example.com")
    expected = ["api.example.com", "a.b.example.com", "mail.example.com", "www.example.com"]
    assert names(query) == expected
    assert names(query) == expected
    assert query.count() == 4


def test_scopes(corpus: dpk.Corpus) -> None:
    parents = (parent for parent in ["org", ".net"])
    assert names(corpus.names_under(parents)) == ["examp1e-login.net", "old.example.org"]
    assert names(corpus.all_names(under={"uk"})) == ["shop.fresh.co.uk"]
    assert names(corpus.all_domains(under=("uk", "io"))) == ["github.io", "fresh.co.uk"]
    assert names(corpus.subdomains([])) == []


def test_filters_of_names(corpus: dpk.Corpus) -> None:
    [wild] = corpus.all_names(wildcards="only")
    assert (wild.name, wild.wild, wild.exact) == ("api.example.com", True, False)
    assert "a.b.example.com" not in names(corpus.subdomains("example.com", max_depth=1))
    assert names(corpus.all_names(sources="crawl", not_sources=["scan"], under="com")) == [
        "mail.example.com"
    ]
    assert names(corpus.all_names(gone_since=date(2026, 10, 26), since=None)) == [
        "api.example.com",
        "old.example.org",
    ]


@pytest.mark.parametrize(
    "since",
    [
        "2026-10-27",
        "30h",
        date(2026, 10, 27),
        timedelta(hours=30),
        datetime(2026, 10, 27, microsecond=5, tzinfo=UTC),
        datetime(2026, 10, 26, 19, tzinfo=timezone(timedelta(hours=-5))),
        datetime(2026, 10, 27, tzinfo=UTC).astimezone().replace(tzinfo=None),
    ],
)
def test_every_form_of_a_time_means_the_same(corpus: dpk.Corpus, since: dpk.Time) -> None:
    page = corpus.new_domains(since=since).page(10)
    assert page.meta.window is not None
    assert page.meta.window.since == datetime(2026, 10, 27, tzinfo=UTC)
    assert sorted(names(page.data)) == ["fresh.co.uk", "github.io"]


def test_a_look_alike_says_what_it_met(corpus: dpk.Corpus) -> None:
    [row] = corpus.new_domains(since="2026-10-26", like=["example"])
    [hit] = row.matched
    assert row.name == "examp1e-login.net"
    assert (hit.rule, hit.kind, hit.place) == ("example", "look-alike", "domain")
    assert 0 < hit.score <= 100
    assert names(corpus.all_names(regex=r"^m", exclude="github.io")) == ["mail.example.com"]


def test_feeds(corpus: dpk.Corpus) -> None:
    [shared] = corpus.new_domains(suffixes="io")
    assert (shared.name, shared.shared, shared.wild) == ("github.io", True, False)
    assert (shared.sources, shared.class_, shared.last_seen) == (("crawl",), "single", None)
    assert "me.github.io" in names(corpus.new_sites(since="2026-10-27"))
    assert names(corpus.new_names(since="2026-10-26", under="example.com", order="asc")) == [
        "a.b.example.com",
        "mail.example.com",
    ]


def test_a_full_page_has_later_sightings(corpus: dpk.Corpus) -> None:
    [row] = corpus.new_domains(suffixes="com").page_in_full(5).data
    assert (row.first_seen, row.last_seen) == (date(2026, 10, 25), date(2026, 10, 27))
    assert row.sources == ("scan",)
    assert [sighting.source for sighting in row.sightings or ()] == ["crawl", "scan"]


@pytest.mark.filterwarnings("ignore::dpk.IncompleteWarning")
def test_a_stream_s_times_are_aware_datetimes(streamed: dpk.Corpus) -> None:
    row = next(iter(streamed.new_domains()))
    assert row.name == "early.test"
    assert row.first_seen == datetime(2027, 2, 10, 10, 5, tzinfo=UTC)
    assert (row.bases, row.flags) == (("nrd-list",), ("provisional",))


def test_addresses(corpus: dpk.Corpus) -> None:
    assert list(corpus.ip(ip_address("2001:db8::1"))) == [
        dpk.Resolution(
            name="www.example.com",
            address=ip_address("2001:db8::1"),
            domain="example.com",
            suffix="com",
            wild=False,
        )
    ]
    block = corpus.ip(ip_network("192.0.2.0/24"), month=date(2026, 10, 9))
    assert names(block) == ["www.example.com", "mail.example.com"]
    assert block.months() == ["2026-10"]
    assert block.page(1).meta.month == "2026-10"
    with pytest.raises(dpk.NotFoundError):
        list(corpus.ip("192.0.2.1", month="2026-09"))


def test_aliases(corpus: dpk.Corpus) -> None:
    alias = dpk.Alias(name="shop.fresh.co.uk", target="edge.cdn.example.net", wild=False)
    assert list(corpus.cnames("edge.cdn.example.net")) == [alias]
    assert list(corpus.cnames_below("example.net")) == [alias]
    assert list(corpus.cnames("example.net")) == []


def test_counts(corpus: dpk.Corpus) -> None:
    by_parent = corpus.subdomains(["example.org", "absent.com", "example.com"]).count_by_parent()
    assert list(by_parent.data.items()) == [
        ("example.org", 1),
        ("absent.com", 0),
        ("example.com", 4),
    ]
    assert corpus.all_names().count_by_parent().data == {None: 8}
    assert corpus.all_names(under="com").count_by_domain().data == {"example.com": 4}
    assert corpus.all_names().bytes_to_read() > 0

    new = corpus.new_domains(since="2026-10-26")
    assert new.count_by_suffix().data["co.uk"] == dpk.SuffixCount(
        new=1, suspect=0, by_source={"scan": 1}
    )
    assert new.count_by_day().data == {
        date(2026, 10, 26): dpk.DayCount(new=1, suspect=0),
        date(2026, 10, 27): dpk.DayCount(new=2, suspect=0),
    }


def test_added_since_gives_only_what_an_earlier_root_lacked(tmp_path: Path) -> None:
    dpk.ingest(tmp_path, ["a.example.com"], date="2026-10-26", now=NOW)
    dpk.compact(tmp_path, now=NOW)
    before = dpk.Corpus(tmp_path, now=NOW)
    dpk.ingest(tmp_path, ["a.example.com", "b.example.org"], date="2026-10-27", now=NOW)
    dpk.compact(tmp_path, now=NOW)
    after = before.latest()

    assert names(before.all_names()) == ["a.example.com"]
    assert names(after.all_names().added_since(before.root)) == ["b.example.org"]
    assert names(after.new_domains().added_since(before.roots)) == ["example.org"]
    assert names(after.new_domains().added_since(after.roots)) == []
