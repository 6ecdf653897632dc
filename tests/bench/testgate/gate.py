"""Runs the testgate under measurement."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Finding:
    file: Path
    line: int
    rule: str
    blocks: bool


@dataclass(frozen=True)
class Result:
    files: list[Path]
    tests: int
    findings: list[Finding]


def command(gate: Path, folder: Path) -> list[str]:
    return [str(gate), "adapter", "testgate", str(folder), "--format", "json"]


def scan(gate: Path, folder: Path) -> Result:
    done = subprocess.run(command(gate, folder), capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"testgate exited {done.returncode} on {folder}:\n{done.stderr}")
    report = json.loads(done.stdout)
    return Result(
        files=[Path(file) for file in report["scanned"]["files"]],
        tests=report["scanned"]["tests"],
        findings=[
            Finding(Path(found["file"]), found["line"], found["rule"], found["severity"] == "fail")
            for found in report["findings"]
        ],
    )
