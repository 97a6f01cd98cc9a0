"""Builds the files of a release for this system, each with the licences of what is linked in.

It publishes nothing. It is in Python because it has to run on Linux, macOS and Windows alike.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
LICENCE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def run(*command: str | Path, folder: Path = REPOSITORY) -> None:
    print("+", *command, flush=True)
    subprocess.run(command, cwd=folder, check=True)


def output_of(*command: str) -> str:
    return subprocess.check_output(command, cwd=REPOSITORY, encoding="utf-8").strip()


def only(folder: Path, pattern: str) -> Path:
    found = list(folder.glob(pattern))
    if len(found) != 1:
        sys.exit(f"error: {folder} has {len(found)} matches of {pattern}, not one")
    return found[0]


@cache
def host() -> str:
    return output_of("rustc", "--print", "host-tuple")


@cache
def metadata() -> dict[str, Any]:
    command = ["cargo", "metadata", "--locked", "--all-features", "--format-version=1"]
    parsed: dict[str, Any] = json.loads(output_of(*command))
    return parsed


def linked_crates(roots: list[str], target: str) -> list[dict[str, Any]]:
    """Returns the metadata of the crates whose code may end up in `roots`."""
    tree = output_of(
        *["cargo", "tree", "--locked", "--all-features", f"--target={target}"],
        *["--edges=normal,no-proc-macro", "--prefix=none", "--color=never"],
        *[f"--package={root}" for root in roots],
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = metadata()["packages"]
    return [crate for crate in crates if (crate["name"], f"v{crate['version']}") in linked]


def copy(file: Path, destination: Path) -> None:
    # The times are not copied, because a crate's files may be older than a zip archive can say.
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, destination)


def collect_licences(roots: list[str], target: str, folder: Path) -> None:
    """Fills `folder` with the licences of all outside code that is linked into `roots`."""
    sysroot = Path(output_of("rustc", "--print", "sysroot"))
    copy(sysroot / "share/doc/rust/COPYRIGHT-library.html", folder / "rust-std/COPYRIGHT.html")

    # A crate may be published without the text of their licence, so this list names each one's.
    listing = []
    for crate in linked_crates(roots, target):
        source = Path(crate["manifest_path"]).parent
        if crate["name"] == "dpk-writer":
            for name in ["README.md", "LICENSE-MPL-2.0"]:
                copy(source / "data" / name, folder / "public-suffix-list" / name)
        if crate["source"] is None:
            continue
        name = f"{crate['name']}-{crate['version']}"
        # A crate that bundles a C library keeps that library's licence in a folder below its own.
        for file in source.rglob("*"):
            path = file.relative_to(source)
            if any(map(LICENCE_NAME.match, path.parts)) and file.is_file() and file.suffix != ".rs":
                copy(file, folder / name / path)
        facts = [name, crate["license"], crate["repository"], ", ".join(crate["authors"])]
        listing.append("\t".join(fact or "" for fact in facts) + "\n")
    heading = "crate\tlicence\trepository\tauthors\n"
    (folder / "crates.tsv").write_bytes((heading + "".join(listing)).encode())


def pack_wheel(frontend: str, profile: str, scratch: Path, out: Path) -> Path:
    """Builds the wheel of a folder of `frontends`, and returns a folder that holds it unpacked."""
    source = REPOSITORY / "frontends" / frontend
    options = ["--locked", f"--profile={profile}", f"--out={scratch}"]
    run(sys.executable, "-m", "maturin", "build", *options, folder=source)
    run(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, only(scratch, "*.whl"))

    info = only(scratch, "*/*.dist-info")
    licences = info / "licenses"
    # The frontend's LICENSE is a link, of which a checkout on Windows may hold only the path.
    copy(REPOSITORY / "LICENSE", licences / "LICENSE")
    collect_licences([f"dpk-{frontend}"], host(), licences / "third-party")

    # Tools find a wheel's licences by these headers.
    headers, _, description = (info / "METADATA").read_text("utf-8").partition("\n\n")
    lines = [line for line in headers.splitlines() if not line.startswith("License-File:")]
    files = sorted(file.relative_to(licences) for file in licences.rglob("*") if file.is_file())
    lines += [f"License-File: {file.as_posix()}" for file in files]
    (info / "METADATA").write_bytes("\n".join([*lines, "", description]).encode())

    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", out, info.parent)
    return info.parent


def write_tarball(folder: Path, file: Path) -> None:
    def disown(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        return entry

    with tarfile.open(file, "w:gz") as archive:
        # Folders get no entries, as in the tarballs that npm makes.
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            archive.add(path, path.relative_to(folder.parent).as_posix(), filter=disown)


def pack_command(profile: str, scratch: Path, out: Path) -> None:
    """Builds the command's wheel, and an archive with the same program in it."""
    wheel = pack_wheel("cli", profile, scratch, out)
    version = next(it["version"] for it in metadata()["packages"] if it["name"] == "dpk-cli")
    folder = scratch / f"dpk-v{version}-{host()}"
    folder.mkdir()
    program = "dpk.exe" if os.name == "nt" else "dpk"
    shutil.copy(only(wheel, f"*.data/scripts/{program}"), folder)
    copy(REPOSITORY / "frontends/cli/README.md", folder / "README.md")
    copy(REPOSITORY / "LICENSE", folder / "LICENSE")

    # The directory's server needs Unix.
    if os.name == "nt":
        collect_licences(["dpk-cli"], host(), folder / "licences")
        shutil.make_archive(str(out / folder.name), "zip", scratch, folder.name)
    else:
        run("cargo", "build", "--locked", f"--profile={profile}", "--package=dpk-directory")
        built = Path(metadata()["target_directory"], "debug" if profile == "dev" else profile)
        shutil.copy(built / "dpk-directory", folder)
        collect_licences(["dpk-cli", "dpk-directory"], host(), folder / "licences")
        write_tarball(folder, out / f"{folder.name}.tar.gz")


def pack_python(profile: str, scratch: Path, out: Path) -> None:
    pack_wheel("python", profile, scratch, out)


def pack_npm(_profile: str, scratch: Path, out: Path) -> None:
    run("npm", "pack", "--pack-destination", scratch, folder=REPOSITORY / "frontends/js")
    packed = only(scratch, "*.tgz")
    with tarfile.open(packed) as archive:
        archive.extractall(scratch, filter="data")
    folder = scratch / "package"
    # npm leaves links out of a package, and the frontend's LICENSE may be one.
    copy(REPOSITORY / "LICENSE", folder / "LICENSE")
    collect_licences(["dpk-js"], "wasm32-unknown-unknown", folder / "licences")
    write_tarball(folder, out / packed.name)


def main() -> None:
    packers = {"command": pack_command, "python": pack_python, "npm": pack_npm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=packers)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the files")
    parser.add_argument("--profile", default="dist", help="cargo's profile; npm has its own")
    arguments = parser.parse_args()

    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            packers[part](arguments.profile, Path(scratch), out)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error}")
