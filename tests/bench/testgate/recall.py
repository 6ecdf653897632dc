"""Plants one fault in each of many real test files, and counts how many testgate reports."""

from __future__ import annotations

import ast
import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from gate import scan
from seeds import ADDED, EDITS

FILES_PER_KIND = 100
_OTHER_CHECKS = r"assert|raise|warn|match_line|\.expect\("

Function = ast.FunctionDef | ast.AsyncFunctionDef
Seed = Callable[[str, random.Random], str | None]


def _append(tests: list[str]) -> Seed:
    return lambda text, chance: f"{text}\n\n{chance.choice(tests)}\n"


def _edit(pattern: str, replacement: str, language: str) -> Seed:
    def seed(text: str, chance: random.Random) -> str | None:
        matches = list(re.finditer(pattern, text, re.MULTILINE))
        if language == "python":
            lines = {test.lineno for test in _python_tests(text)}
            matches = [m for m in matches if text.count("\n", 0, m.start()) + 1 in lines]
        if not matches:
            return None
        match = chance.choice(matches)
        return text[: match.start()] + match.expand(replacement) + text[match.end() :]

    return seed


def _python_tests(text: str) -> Iterator[Function]:
    """Tests that run and do something: spoiling an empty or a skipped test plants no fault.

    Python's own parser tells them from the text of a test in a string.
    """
    try:
        module = ast.parse(text)
    except SyntaxError:
        return
    for outer in module.body:
        for node in outer.body if isinstance(outer, ast.ClassDef) else [outer]:
            if isinstance(node, Function) and node.name.startswith("test_") and _is_live(node, outer):
                yield node


def _is_live(test: Function, outer: ast.stmt) -> bool:
    decorators = [*test.decorator_list, *getattr(outer, "decorator_list", [])]
    skipped = any(re.match(r"[\w.]*\bskip\b", ast.unparse(found)) for found in decorators)
    statements = test.body[1:] if ast.get_docstring(test) else test.body
    return not skipped and any(ast.unparse(found) not in ("pass", "...") for found in statements)


def _drop_assert_keywords(text: str, chance: random.Random) -> str | None:
    """Turns each `assert x` of one real test into a bare `x`, if it has no other check."""
    lines = text.split("\n")
    candidates = []
    for test in _python_tests(text):
        span = slice(test.lineno, test.end_lineno)
        body = [re.sub(r"^( *)assert ", r"\1", line) for line in lines[span]]
        if body != lines[span] and not re.search(_OTHER_CHECKS, "".join(body)):
            candidates.append((span, body))
    if not candidates:
        return None
    span, body = chance.choice(candidates)
    lines[span] = body
    return "\n".join(lines)


def _seeds(language: str) -> Iterator[tuple[str, str, Seed]]:
    for rule, tests in ADDED[language].items():
        yield rule, "added", _append(tests)
    for rule, (pattern, replacement) in EDITS[language].items():
        yield rule, "edited", _edit(pattern, replacement, language)
    if language == "python":
        yield "no-assertion", "edited", _drop_assert_keywords


def _is_fault(rule: str, file: Path, text: str) -> bool:
    """node:test does run a nested test, and a type test is compiled, never run."""
    if ".test-d." in file.name:
        return rule not in ("no-assertion", "conditional-assert", "uncollected-test")
    return rule != "uncollected-test" or "node:test" not in text


def _count(gate: Path, texts: list[tuple[str, str]], rule: str) -> Counter[int]:
    """Findings of one rule for each text. Each is alone in its folder, under its own name."""
    with tempfile.TemporaryDirectory() as scratch:
        for index, (name, text) in enumerate(texts):
            file = Path(scratch, str(index), "tests", name)
            file.parent.mkdir(parents=True)
            file.write_text(text, encoding="utf-8")
        findings = scan(gate, Path(scratch)).findings
    return Counter(int(found.file.parts[-3]) for found in findings if found.rule == rule)


def measure(gate: Path, language: str, files: list[Path]) -> Iterator[tuple[str, int, list[Path]]]:
    """For each kind: its name, how many files were seeded, and those where it was missed."""
    for rule, way, seed in _seeds(language):
        chance = random.Random(f"{language} {rule} {way}")
        cases: list[tuple[Path, str, str]] = []
        for file in chance.sample(files, len(files)):
            text = file.read_text(encoding="utf-8", errors="replace")
            if _is_fault(rule, file, text) and (seeded := seed(text, chance)) is not None:
                cases.append((file, text, seeded))
            if len(cases) == FILES_PER_KIND:
                break
        before = _count(gate, [(file.name, text) for file, text, _ in cases], rule)
        after = _count(gate, [(file.name, seeded) for file, _, seeded in cases], rule)
        missed = [case[0] for index, case in enumerate(cases) if after[index] <= before[index]]
        yield f"{rule} ({way})", len(cases), missed
