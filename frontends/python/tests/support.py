"""What the tests share: names, a registry on loopback, and child processes."""

import base64
import json
import re
import subprocess
import sys
import textwrap
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

REPOSITORY = Path(__file__).resolve().parents[3]
STREAMED_STORE = REPOSITORY / "vectors/releases/0.1.0/files/corpus"
NOW = "2026-10-28T06:00:00Z"
LARGE_COUNT = 200_000


def many_names(count: int) -> Iterator[str]:
    """Distinct names, in the order in which a corpus gives them."""
    return (f"h{number:08}-{number * 2654435761 % 65521:x}.big.example" for number in range(count))


def start_python(program: str, *arguments: object) -> subprocess.Popen[str]:
    """Starts `program` in a new interpreter, whose stdout and stderr can be read."""
    command = [sys.executable, "-u", "-c", textwrap.dedent(program), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def run_python(program: str, *arguments: object) -> str:
    """Runs `program`, which must succeed, and returns what it printed."""
    with start_python(program, *arguments) as child:
        try:
            output, errors = child.communicate(timeout=90)
        finally:
            child.kill()
    assert child.returncode == 0, errors
    return output


class Registry(ThreadingHTTPServer):
    """Serves a folder store as a read-only registry."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.address = f"http://127.0.0.1:{self.server_port}/corpus"
        self.login: str | None = None
        """The `user:password` that it asks for."""
        self.silent_about: str | None = None
        """A request whose path holds this gets no answer."""
        self.has_gone_silent = threading.Event()
        self.silence_ends = threading.Event()
        self.paths: list[str] = []
        self.logins_seen: set[str] = set()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.hang_up()
        self.shutdown()
        self.server_close()

    def wait_for_silence(self) -> None:
        assert self.has_gone_silent.wait(20), self.paths

    def hang_up(self) -> None:
        """Closes the connections of the requests that have got no answer."""
        self.silence_ends.set()

    def handle_error(self, request: object, client_address: object) -> None:
        # An interrupted client hangs up in the middle of an answer.
        if not isinstance(sys.exception(), ConnectionError):
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Registry

    def do_GET(self) -> None:
        registry = self.server
        registry.paths.append(self.path)
        if registry.silent_about is not None and registry.silent_about in self.path:
            registry.has_gone_silent.set()
            registry.silence_ends.wait()
            self.close_connection = True
            return

        scheme, _, secret = self.headers.get("Authorization", "").partition(" ")
        login = base64.b64decode(secret) if scheme == "Basic" else b""
        if login:
            registry.logins_seen.add(login.decode())
        if registry.login not in (None, login.decode()):
            self._send(HTTPStatus.UNAUTHORIZED, b"", {"WWW-Authenticate": 'Basic realm="test"'})
        elif (content := self._content()) is None:
            self._send(HTTPStatus.NOT_FOUND, b'{"errors":[{"code":"MANIFEST_UNKNOWN"}]}', {})
        elif wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            first, last = map(int, wanted.groups())
            headers = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
            self._send(HTTPStatus.PARTIAL_CONTENT, content[first : last + 1], headers)
        else:
            self._send(HTTPStatus.OK, content, {})

    def _content(self) -> bytes | None:
        route = re.fullmatch(r"/v2/corpus/(\w+)/(?:manifests|blobs)/([\w:.-]+)", self.path)
        if route is None or not (package := self.server.folder / route[1]).exists():
            return None
        digest = route[2]
        for entry in json.loads((package / "index.json").read_bytes())["manifests"]:
            if entry["annotations"]["org.opencontainers.image.ref.name"] == route[2]:
                digest = entry["digest"]
        blob = package / "blobs/sha256" / digest.removeprefix("sha256:")
        return blob.read_bytes() if blob.is_file() else None

    def _send(self, status: HTTPStatus, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
