"""Measures testgate's precision, recall and speed on public test suites.

    cargo build --release && python3 tests/bench/testgate [precision] [recall] [speed]

Needs Python 3.11.4 or later with pip, npm, cargo and Debian 12's apt. Keeps its files in target/.
"""

from __future__ import annotations

import argparse
import itertools
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import recall
from corpora import SUITES, Suite, fetch
from gate import Result, command, scan

TARGET = Path(__file__).resolve().parents[3] / "target"
CACHE = TARGET / "testgate-bench"
RUFF = "ruff==0.14.0"
LANGUAGES = list(dict.fromkeys(suite.language for suite in SUITES))
FILES = 1000
RUNS = 5

Results = dict[Suite, Result]


def _precision_row(name: str, results: list[Result]) -> None:
    tests = sum(result.tests for result in results)
    findings = [found for result in results for found in result.findings]
    rules = Counter(found.rule for found in findings if found.blocks)
    share = rules.total() / max(tests, 1)
    detail = ", ".join(f"{rule} {count}" for rule, count in rules.most_common())
    print(f"  {name:<44}{tests:>7}{rules.total():>9}{share:>7.1%}  {detail}")


def print_precision(_: Path, results: Results) -> None:
    print(f"{'Blocking findings':<46}{'tests':>7}{'blocking':>9}{'share':>7}")
    for language, group in itertools.product(LANGUAGES, ["tuned", "later"]):
        suites = [s for s in results if (s.language, s.group) == (language, group)]
        for suite in suites:
            _precision_row(f"  {suite.name}"[:43], [results[suite]])
        _precision_row(f"{language}, {group}", [results[suite] for suite in suites])


def _files(results: Results, language: str) -> list[Path]:
    return [f for suite in results if suite.language == language for f in results[suite].files]


def print_recall(gate: Path, results: Results) -> None:
    print("Seeded faults caught")
    for language in LANGUAGES:
        caught = total = 0
        for kind, seeded, missed in recall.measure(gate, language, _files(results, language)):
            caught, total = caught + seeded - len(missed), total + seeded
            names = " ".join(file.name for file in missed[:4])
            print(f"    {kind:<30}{seeded - len(missed):>4}/{seeded:<4} {names}")
        print(f"  {language:<32}{caught:>4}/{total:<4} {caught / total:.1%}")


def _time(arguments: list[str]) -> tuple[float, float]:
    """The median wall and CPU seconds."""
    walls, cpus = [], []
    for _ in range(RUNS):
        started, used = time.perf_counter(), sum(os.times()[2:4])
        done = subprocess.run(arguments, stdout=subprocess.DEVNULL, check=False)
        if done.returncode not in (0, 1):
            raise SystemExit(f"{arguments[0]} exited {done.returncode}")
        walls.append(time.perf_counter() - started)
        cpus.append(sum(os.times()[2:4]) - used)
    return statistics.median(walls), statistics.median(cpus)


def _ruff() -> Path:
    ruff = CACHE / "ruff" / "bin" / "ruff"
    if not ruff.exists():
        install = [sys.executable, "-m", "pip", "install", "-q", "--target", str(CACHE / "ruff")]
        subprocess.run([*install, RUFF], check=True)
    return ruff


def print_speed(gate: Path, results: Results) -> None:
    print(f"{FILES} real test files drawn at random, median of {RUNS}, {os.cpu_count()} cores")
    for language in LANGUAGES:
        files = random.Random(language).choices(_files(results, language), k=FILES)
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        with tempfile.TemporaryDirectory() as scratch:
            for index, file in enumerate(files):
                copy = Path(scratch, str(index), "tests", file.name)
                copy.parent.mkdir(parents=True)
                shutil.copyfile(file, copy)
            tests = scan(gate, Path(scratch)).tests
            wall, cpu = _time(command(gate, Path(scratch)))
            size = f"{megabytes:.1f} MB, {tests} tests, {tests / wall:.0f} tests/s"
            print(f"  {language:<20}{wall:>6.2f} s ({cpu:.2f} s CPU)  {size}")
            if language == "python":
                flags = ["--isolated", "--no-cache", "--quiet", "--select", "PT,B011,F631,F811"]
                wall, cpu = _time([str(_ruff()), "check", *flags, scratch])
                print(f"    {RUFF:<18}{wall:>6.2f} s ({cpu:.2f} s CPU)  the same files")


def main() -> None:
    parts = {"precision": print_precision, "recall": print_recall, "speed": print_speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), help="default: all")
    parser.add_argument("--gate", type=Path, default=TARGET / "release" / "dsh-gate")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    results = {suite: scan(options.gate, fetch(suite, CACHE / "corpora")) for suite in SUITES}
    for name in options.parts or parts:
        parts[name](options.gate, results)
        print()


if __name__ == "__main__":
    main()
