"""Lookups, the corpus's history and its bulk files."""

import dataclasses
import gzip
import io
import pickle
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import pytest

import dpk
from support import NOW


def test_names(corpus: dpk.Corpus) -> None:
    found, absent = corpus.names(name for name in ["ME.github.io", "absent.example.com"]).data
    assert absent is None
    assert found is not None
    assert (found.suffix, found.domain, found.site) == ("io", "github.io", "me.github.io")
    assert (found.first_seen, found.sources) == (date(2026, 10, 27), ("crawl",))
    assert corpus.name("me.github.io").data == found


def test_domains_and_dossiers(corpus: dpk.Corpus) -> None:
    answer = corpus.domain("www.example.com")
    assert answer.meta.input_normalised_to == "example.com"
    assert answer.data is not None
    assert (answer.data.name, answer.data.names) == ("example.com", None)
    assert corpus.domains(["absent.com", "example.com"]).data == [None, answer.data]

    dossier = corpus.dossier("example.com").data
    assert dossier is not None
    assert dossier.names is not None
    assert dossier.names.count == 4
    assert "mail.example.com" in dossier.names.sample
    assert corpus.dossiers(["example.com"]).data == [dossier]


def test_a_publisher_s_evidence(streamed: dpk.Corpus) -> None:
    domain = streamed.domain("fresh.test").data
    assert domain is not None
    assert domain.corroborated
    assert domain.evidence[0] == dpk.DomainEvidence(
        tier=2, basis="nrd-list", source="whoisds", at=date(2027, 2, 9), confidence=None
    )
    registered = streamed.domain("town.gov").data
    assert registered is not None
    assert registered.registered == dpk.Registration("zone", confidence=None, sources=("dotgov",))


def test_status(corpus: dpk.Corpus) -> None:
    status = corpus.status()
    assert status.root == corpus.root
    assert status.as_of == corpus.as_of == datetime(2026, 10, 28, tzinfo=UTC)
    assert {"names", "domains", "feed"} <= {dataset.dataset for dataset in status.datasets}
    assert {"crawl", "scan"} <= {source.id for source in status.sources}
    assert corpus.coverage(date(2026, 1, 1)) is None


def test_past_roots(corpus: dpk.Corpus, store: Path) -> None:
    first = corpus.at(1)
    assert first.all_names().count() == 3
    assert first.previous() is None
    assert first.latest().root == corpus.root
    assert dpk.Corpus(store, root=first.root, now=NOW).status().root_seq == 1
    assert corpus.at_roots(first.roots).root == first.root

    previous = corpus.previous()
    assert previous is not None
    assert previous.status().root_seq == corpus.revision().root_seq - 1
    assert "names-d-20261027" in corpus.revision().added


def test_several_stores_answer_as_one(store: Path, tmp_path: Path) -> None:
    dpk.ingest(tmp_path, ["vpn.example.com"], source="own", date="2026-10-27", now=NOW)
    both = dpk.Corpus([store, str(tmp_path)], now=NOW)
    assert both.subdomains("example.com").count() == 5
    assert both.name("vpn.example.com").meta.roots == both.roots
    assert len(both.latest().roots) == 2
    with pytest.raises(dpk.InvalidArgumentError, match="only as a time"):
        dpk.Corpus([store, tmp_path], root=1)


def test_a_corpus_keeps_its_folder_and_root(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    dpk.ingest("corpus", ["a.example.com"])
    corpus = dpk.Corpus("corpus")
    dpk.ingest("corpus", ["b.example.com"])
    monkeypatch.chdir(tmp_path.parent)

    copy = pickle.loads(pickle.dumps(corpus))
    assert [host.name for host in copy.all_names()] == ["a.example.com"]
    assert pickle.loads(pickle.dumps(corpus.all_names().page(5))) == copy.all_names().page(5)


def test_a_bulk_file_arrives_whole_or_not_at_all(corpus: dpk.Corpus, tmp_path: Path) -> None:
    [dump] = corpus.dumps(kind="names", before=date(2026, 10, 26))
    path = tmp_path / "names.gz"
    corpus.download(dump, path)
    assert b"old.example.org\n" in gzip.decompress(path.read_bytes())

    file = io.BytesIO()
    corpus.download(dump, file)
    with pytest.raises(dpk.CorruptError):
        corpus.download(dataclasses.replace(dump, sha256="0" * 64), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == file.getvalue()


def test_normalize_and_split(corpus: dpk.Corpus) -> None:
    assert dpk.normalize(" *.Bücher.example. ") == "xn--bcher-kva.example"
    assert dpk.normalize("https://WWW.example.com:8443/about") == "www.example.com"
    assert dpk.split("a.b.example.co.uk") == dpk.NameParts(
        name="a.b.example.co.uk",
        suffix="co.uk",
        domain="example.co.uk",
        site="example.co.uk",
        shared=False,
    )
    assert dpk.split("co.uk").domain is None
    assert corpus.split("github.io").shared


def test_a_download_to_a_file_that_takes_a_little_at_a_time(corpus: dpk.Corpus) -> None:
    class Narrow(io.BytesIO):
        def write(self, data: Any) -> int:
            return super().write(data[:7])

    dump = corpus.dumps()[0]
    file = Narrow()
    corpus.download(dump, file)
    assert len(file.getvalue()) == dump.bytes
