"""Reading a registry: its credentials, its silence, and the disk cache."""

import pickle
from datetime import timedelta
from pathlib import Path

import pytest

import dpk
from support import LARGE_COUNT, NOW, Registry


@pytest.fixture(autouse=True)
def _no_stored_credentials(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    for name in ["HOST", "USERNAME", "PASSWORD"]:
        monkeypatch.delenv(f"DPK_REGISTRY_{name}", raising=False)


def test_a_registry_gives_the_rows_of_its_folder(registry: Registry, large: dpk.Corpus) -> None:
    corpus = dpk.Corpus(registry.address, now=NOW)
    assert corpus.all_names().page(5000).data == large.all_names().page(5000).data
    assert corpus.all_names().count() == LARGE_COUNT


def test_a_silent_registry_times_out(registry: Registry) -> None:
    registry.silent_about = "/"
    with pytest.raises(dpk.IoError):
        dpk.Corpus(registry.address, timeout=timedelta(milliseconds=100), retry_for=0)


def test_credentials_are_sent_and_never_shown(registry: Registry) -> None:
    registry.login = "me:hunter2"
    assert "hunter2" not in repr(dpk.Corpus(registry.address, credentials=("me", "hunter2")))
    with pytest.raises(dpk.DeniedError) as caught:
        dpk.Corpus(registry.address, credentials=("me", "hunter3"))
    assert "hunter3" not in str(caught.value)


@pytest.mark.parametrize("is_in_environment", [True, False])
def test_only_the_first_registry_is_shown_a_password_that_names_no_host(
    registry: Registry, store: Path, monkeypatch: pytest.MonkeyPatch, is_in_environment: bool
) -> None:
    if is_in_environment:
        monkeypatch.setenv("DPK_REGISTRY_USERNAME", "me")
        monkeypatch.setenv("DPK_REGISTRY_PASSWORD", "hunter2")
    credentials = None if is_in_environment else ("me", "hunter2")
    with Registry(store) as second:
        registry.login = second.login = "me:hunter2"
        with pytest.raises(dpk.DeniedError):
            dpk.Corpus([store, registry.address, second.address], credentials=credentials)
    assert (registry.logins_seen, second.logins_seen) == ({"me:hunter2"}, set())


def test_the_disk_cache_saves_reading_blocks_again(registry: Registry, tmp_path: Path) -> None:
    for _ in range(2):
        registry.paths.clear()
        corpus = dpk.Corpus(registry.address, now=NOW, cache_dir=tmp_path / "cache")
        assert corpus.all_names().count() == LARGE_COUNT
    assert not [path for path in registry.paths if "/obs/blobs/" in path]


def test_a_root_that_goes_back_is_refused(
    registry: Registry, store: Path, large_store: Path, tmp_path: Path
) -> None:
    registry.folder = store
    dpk.Corpus(registry.address, state_dir=tmp_path)
    registry.folder = large_store
    with pytest.raises(dpk.RootError):
        dpk.Corpus(registry.address, state_dir=tmp_path, retry_for=0)
    assert dpk.Corpus(registry.address, state_dir=tmp_path, reset_trust=True).status().root_seq == 1


def test_trust_outlasts_a_change_of_folder_and_a_pickle(
    registry: Registry,
    store: Path,
    large_store: Path,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.chdir(tmp_path)
    registry.folder = store
    corpus = dpk.Corpus(registry.address, state_dir="state", reset_trust=True, retry_for=0)
    copy = pickle.loads(pickle.dumps(corpus))
    monkeypatch.chdir(tmp_path / "state")
    registry.folder = large_store
    with pytest.raises(dpk.RootError):
        copy.latest()
