"""Installs the files of a release as a user would, and builds and queries a small corpus with each.

Everything happens in a temporary folder. Only pipx uses the network, to fetch a pip for itself.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable
from pathlib import Path

from pack import REPOSITORY, only

WORKSPACE = tomllib.loads((REPOSITORY / "Cargo.toml").read_text("utf-8"))["workspace"]
VERSION = WORKSPACE["package"]["version"]
IS_WINDOWS = os.name == "nt"
SUBDOMAINS = "api.example.com\nwww.example.com"

PYTHON_PROGRAM = """
import dpk

dpk.ingest("corpus", ["WWW.example.com", "*.api.example.com", "example.org"], source="scan")
dpk.compact("corpus")
for host in dpk.Corpus("corpus").subdomains("example.com"):
    print(host.name)
"""

NODE_PROGRAM = """
const { Corpus } = await import(process.argv[2]);
const corpus = await Corpus.open(process.argv[3]);
for await (const host of corpus.subdomains("example.com")) console.log(host.name);
"""


def fail_unless(condition: bool, complaint: str) -> None:
    if not condition:
        sys.exit(f"error: {complaint}")


def run(*command: str | Path, stdin: str = "") -> str:
    print("+", *command, flush=True)
    return subprocess.check_output(command, input=stdin, encoding="utf-8").strip()


def expect(expected: str, *command: str | Path) -> None:
    printed = run(*command)
    fail_unless(printed == expected, f"it printed {printed!r}, not {expected!r}")


def check_licences(file: Path, wanted: Iterable[str]) -> None:
    """Fails unless the archive has our licence, and one below a folder of each of these names."""
    if file.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(file) as zipped:
            names = zipped.namelist()
    else:
        with tarfile.open(file) as tarred:
            names = tarred.getnames()
    own = [name for name in names if name.endswith("/LICENSE") and name.count("/") <= 2]
    fail_unless(bool(own), f"{file.name} has no LICENSE")
    for part in ["rust-std", "zlib-rs", *wanted]:
        is_there = any(f"/{part}" in name for name in names)
        fail_unless(is_there, f"{file.name} does not have the licence of {part}")


def try_command(dpk: Path) -> None:
    # The space is there to show up wrong quoting.
    store = ["--store", str(Path("a corpus").resolve())]
    expect(f"dpk {VERSION}", dpk, "--version")
    run(dpk, "ingest", *store, "--date=2026-10-26", "-", stdin="WWW.example.com\n*.api.example.com")
    Path("names.txt").write_bytes(b"www.example.com\r\nshop.example.org\r\n")
    run(dpk, "ingest", *store, "--date=2026-10-27", "names.txt")
    run(dpk, "compact", *store)
    run(dpk, "gc", *store)
    run(dpk, "verify", *store)
    expect(SUBDOMAINS, dpk, "subdomains", *store, "example.com")
    expect("example.org", dpk, "new", *store, "--since=2026-10-27")

    # Each way in which a watch delivers rows has code of its own for Windows.
    watch = [str(dpk), "watch", *store, "--once", "--since=2026-10-27", "--retry-for=1s"]
    expect("example.org", *watch, "--state=piped.state")
    run(*watch, "--state=appended.state", "--output=appended rows")
    run(*watch, "--state=executed.state", '--exec=sort > "executed rows"')
    for name in ["appended rows", "executed rows"]:
        rows = Path(name).read_text("utf-8")
        fail_unless(rows.strip() == "example.org", f"the file {name!r} holds {rows!r}")


def try_archive(files: Path) -> None:
    archive = only(files, f"dpk-v{VERSION}-*")
    check_licences(archive, ["aws-lc-sys", "public-suffix-list"])
    shutil.unpack_archive(archive, "unpacked")
    folder = only(Path("unpacked").resolve(), "*")
    try_command(folder / ("dpk.exe" if IS_WINDOWS else "dpk"))
    if not IS_WINDOWS:
        directory = folder / "dpk-directory"
        expect(run(directory, "keygen", "secret.key"), directory, "public-key", "secret.key")


def try_pipx(files: Path) -> None:
    wheel = only(files, "dpk_cli-*.whl")
    check_licences(wheel, ["aws-lc-sys", "public-suffix-list"])
    for variable in ["PIPX_HOME", "PIPX_BIN_DIR", "PIPX_MAN_DIR"]:
        os.environ[variable] = str(Path(variable).resolve())
    run(sys.executable, "-m", "pipx", "install", wheel)
    try_command(only(Path(os.environ["PIPX_BIN_DIR"]), "dpk*"))


def try_python(files: Path) -> None:
    wheel = only(files, "*-abi3-*.whl")
    check_licences(wheel, ["aws-lc-sys", "public-suffix-list", "pyo3"])
    run(sys.executable, "-m", "venv", "venv")
    python = Path("venv", "Scripts/python.exe" if IS_WINDOWS else "bin/python").absolute()
    run(python, "-m", "pip", "install", "--no-index", "--disable-pip-version-check", wheel)
    Path("program.py").write_text(PYTHON_PROGRAM, "utf-8")
    expect(SUBDOMAINS, python, "program.py")


def try_npm(files: Path) -> None:
    tarball = only(files, f"*-{VERSION}.tgz")
    check_licences(tarball, ["wasm-bindgen"])

    # The package only reads, so the command makes its corpus.
    shutil.unpack_archive(only(files, f"dpk-v{VERSION}-*"), "unpacked")
    dpk = only(Path("unpacked").resolve(), "*/dpk.exe" if IS_WINDOWS else "*/dpk")
    store = Path("a corpus").resolve()
    run(dpk, "ingest", "--store", store, "-", stdin="WWW.example.com\n*.api.example.com")

    Path("package.json").write_text("{}", "utf-8")
    run(shutil.which("npm") or "npm", "install", "--offline", "--no-audit", "--no-fund", tarball)
    [name] = json.loads(Path("package.json").read_text("utf-8"))["dependencies"]
    Path("program.mjs").write_text(NODE_PROGRAM, "utf-8")
    expect(SUBDOMAINS, "node", "program.mjs", name, store)


def main() -> None:
    trials = {"archive": try_archive, "pipx": try_pipx, "python": try_python, "npm": try_npm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=trials)
    parser.add_argument("--files", type=Path, required=True, help="the folder that pack.py filled")
    arguments = parser.parse_args()
    files = arguments.files.resolve()

    for variable in [name for name in os.environ if name.startswith("DPK_")]:
        del os.environ[variable]
    os.environ["DPK_NOW"] = "2026-11-01T12:00:00Z"
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            os.environ["XDG_CACHE_HOME"] = os.environ["XDG_STATE_HOME"] = scratch
            trials[part](files)
    print("Passed:", *arguments.parts)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error}")
