"""The installed wheel, and its manual."""

import importlib.metadata
import re
from pathlib import Path
from typing import Any

import polars as pl
import pytest

import dpk
from support import REPOSITORY, run_python

README = (REPOSITORY / "frontends/python/README.md").read_text()
DISTRIBUTION = importlib.metadata.distribution("pkgforge-dpk")


def test_it_is_installed_outside_the_checkout_from_one_abi3_wheel() -> None:
    assert not Path(dpk.__file__).is_relative_to(REPOSITORY)
    assert "Tag: cp311-abi3-" in (DISTRIBUTION.read_text("WHEEL") or "")
    assert DISTRIBUTION.version == dpk.__version__
    assert not DISTRIBUTION.requires
    assert {"py.typed", "_native.pyi"} <= {file.name for file in DISTRIBUTION.files or []}


@pytest.mark.parametrize("original", ["LICENSE", "dpk-writer/data/LICENSE-MPL-2.0"])
def test_it_carries_its_licences(original: str) -> None:
    path = REPOSITORY / original
    assert DISTRIBUTION.read_text(f"licenses/{path.name}") == path.read_text()


def test_the_readme_s_example(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    [example] = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    *hosts, new = run_python(example).splitlines()
    assert [line.split()[0] for line in hosts] == [
        "api.example.com",
        "mail.example.com",
        "www.example.com",
    ]
    assert new == "[('examp1e-login.net', 'look-alike')]"
    assert pl.read_parquet("names.parquet").height == 4


def test_the_example_of_the_project_s_readme(store: Path) -> None:
    manual = (REPOSITORY / "README.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    # The example opens the public corpus, which a test must leave alone.
    opening, rest = example.split("Corpus()")
    names = run_python(f"{opening}Corpus({str(store)!r}){rest}").split()
    assert "www.example.com" in names


def test_the_readme_lists_the_columns(corpus: dpk.Corpus) -> None:
    queries: dict[str, dpk.Query[Any]] = {
        "Host": corpus.all_names(),
        "Arrival": corpus.new_domains(),
        "Resolution": corpus.ip("192.0.2.1"),
        "Alias": corpus.cnames("example.com"),
    }
    for row, query in queries.items():
        columns = ", ".join(f"`{column}`" for column in pl.DataFrame(query).columns)
        assert f"| `{row}` | {columns} |" in README
