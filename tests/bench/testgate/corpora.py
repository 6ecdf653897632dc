"""The public test suites that the benchmark reads, fetched with each registry's own client."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Suite:
    """One package. `group` is `tuned` if the rules were developed against it, else `later`."""

    language: str
    group: str
    name: str
    version: str


def _suites(language: str, group: str, pins: str) -> list[Suite]:
    return [Suite(language, group, *pin.rsplit("=", 1)) for pin in pins.split()]


SUITES = [
    *_suites(
        "python",
        "tuned",
        "flask=3.1.2 requests=2.32.5 pytest=9.0.2 attrs=25.4.0 click=8.3.1 httpx=0.28.1",
    ),
    *_suites("javascript", "tuned", "fastify=5.6.1 pino=9.9.0 qs=6.14.0"),
    *_suites("javascript", "tuned", "loopback-datasource-juggler=4.28.9"),
    *_suites("typescript", "tuned", "zod=4.1.12 @reduxjs/toolkit=2.9.0"),
    *_suites("rust", "tuned", "tokio=1.47.1 serde_json=1.0.145 chrono=0.4.42 bytes=1.10.1"),
    *_suites("rust", "tuned", "itertools=0.14.0 ignore=0.4.23"),
    *_suites("go", "tuned", "golang-1.19-src=1.19.8-2"),
    *_suites("go", "tuned", "golang-github-gin-gonic-gin-dev=1.8.1-1"),
    *_suites("go", "tuned", "golang-github-spf13-cobra-dev=1.6.1-1"),
    *_suites("python", "later", "werkzeug=3.1.3 tornado=6.5.2 marshmallow=4.0.1 jinja2=3.1.6"),
    *_suites("python", "later", "more-itertools=10.8.0 starlette=0.48.0"),
    *_suites("javascript", "later", "express-fileupload=1.5.2 express-http-proxy=2.1.1"),
    *_suites("javascript", "later", "fast-json-stringify=6.0.1 find-my-way=9.3.0 pg-pool=3.6.1"),
    *_suites("typescript", "later", "@tanstack/query-core=4.36.1 @tanstack/react-query=4.36.1"),
    *_suites("rust", "later", "rayon=1.11.0 indexmap=2.11.4 url=2.5.7 nom=7.1.3 time=0.3.44"),
    *_suites("rust", "later", "crossbeam-channel=0.5.15 regex-syntax=0.8.6 axum=0.8.6"),
    *_suites("go", "later", "golang-go.uber-zap-dev=1.23.0-1 golang-google-grpc-dev=1.33.3-2"),
    *_suites("go", "later", "golang-github-prometheus-client-golang-dev=1.14.0-3"),
    *_suites("go", "later", "golang-github-sirupsen-logrus-dev=1.9.0-1"),
]


def _run(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")


def _untar(archive: Path, into: Path) -> None:
    with tarfile.open(archive) as tar:
        tar.extractall(into, filter="data")


def _from_pypi(suite: Suite, scratch: Path, into: Path) -> None:
    flags = ["--no-deps", "--no-binary", suite.name]
    _run(scratch, sys.executable, "-m", "pip", "download", *flags, f"{suite.name}=={suite.version}")
    _untar(next(scratch.glob("*.tar.gz")), into)


def _from_npm(suite: Suite, scratch: Path, into: Path) -> None:
    _run(scratch, "npm", "pack", "--ignore-scripts", f"{suite.name}@{suite.version}")
    _untar(next(scratch.glob("*.tgz")), into)


def _from_crates(suite: Suite, scratch: Path, into: Path) -> None:
    _run(scratch, "cargo", "info", f"{suite.name}@{suite.version}")
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    _untar(next(home.glob(f"registry/cache/*/{suite.name}-{suite.version}.crate")), into)


def _from_debian(suite: Suite, scratch: Path, into: Path) -> None:
    _run(scratch, "apt-get", "download", f"{suite.name}={suite.version}")
    _run(scratch, "dpkg-deb", "--extract", str(next(scratch.glob("*.deb"))), str(into))


_FETCHERS: dict[str, Callable[[Suite, Path, Path], None]] = {
    "python": _from_pypi,
    "javascript": _from_npm,
    "typescript": _from_npm,
    "rust": _from_crates,
    "go": _from_debian,
}


def fetch(suite: Suite, cache: Path) -> Path:
    """Returns the folder that holds the suite, fetching it the first time."""
    folder = cache / suite.language / f"{suite.name.replace('/', '-')}-{suite.version}"
    if not folder.exists():
        print(f"fetching {suite.name} {suite.version}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            unpacked = Path(scratch) / "unpacked"
            _FETCHERS[suite.language](suite, Path(scratch), unpacked)
            shutil.move(unpacked, folder)
    return folder
