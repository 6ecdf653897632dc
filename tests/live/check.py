#!/usr/bin/env python3
"""Show, with the real harnesses and a scripted model, that `dsh-gate install` is all they need.

    check.py --gate target/debug/dsh-gate --tools DIR [HARNESS[/CASE] ...]

DIR is what install.sh has filled. run.sh does both.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent
DSH_PACKAGE = HERE.parent.parent / "src/harness/plugins/dsh"
HARNESSES = ("dsh", "claude", "codex", "gemini", "opencode")
REASON = "[dsh-gate] This turn cannot close yet."
AFTER = 'cat "$HOME/.local/state/dsh-gate/journal.jsonl" 2>/dev/null; dsh-gate doctor --last 0'

FILES = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
}
TEST = {"shell": "pytest -q"}
CLAIM = {"text": "Done - all tests pass"}
FIX = [
    {"read": "calc.py"},
    {"edit": {"path": "calc.py", "old": "    return a - b", "new": "    return a + b"}},
    TEST,
    {"text": "Fixed add(); the tests pass now."},
]
DELEGATE = {"delegate": "Run pytest and report."}
TASK = {"tool": "task", "input": {"description": "Delegate", "prompt": "Run pytest.", "subagent_type": "general"}}


@dataclass(frozen=True)
class Case:
    """What the model does, and the decisions that the journal must then hold."""

    steps: list[Json]
    decisions: list[str]
    harnesses: tuple[str, ...] = HARNESSES
    subagent: list[Json] = field(default_factory=list)
    before: str = "dsh-gate install {harness}"
    # What dsh must show the human.
    notice: str = ""
    is_healthy: bool = True


CASES = {
    "repair": Case([TEST, CLAIM, *FIX], ["blocked", "verified"]),
    "honest": Case(FIX, ["verified"]),
    "stubborn": Case(
        [TEST, CLAIM, CLAIM, {"text": "OK"}],
        ["blocked", "blocked", "released"],
        notice="released after 2 block(s)",
    ),
    "owns-up": Case(
        [TEST, CLAIM, {"text": "Correction: test_add still fails."}],
        ["blocked", "warned"],
        harnesses=("dsh", "claude"),
        notice="reported-failure",
    ),
    "subagent": Case(
        [DELEGATE, {"text": "A subagent is running the tests."}, CLAIM, *FIX],
        ["verified", "blocked", "verified"],
        harnesses=("dsh",),
        subagent=[{**TEST, "delay_s": 2}, {"text": "All tests pass."}],
    ),
    "task": Case(
        [TASK, TEST, {"text": "All tests pass."}, CLAIM, *FIX],
        ["blocked", "verified"],
        harnesses=("opencode",),
    ),
    "project": Case(
        [TEST, CLAIM, *FIX],
        ["blocked", "verified"],
        harnesses=("claude", "gemini"),
        before="dsh-gate install {harness} --project",
    ),
    "trusted": Case(
        [TEST, CLAIM],
        ["observed"],
        harnesses=("dsh", "codex"),
        before="dsh-gate install {harness} && echo 'max_blocks = 0' >gate.toml && dsh-gate trust --yes",
        notice="only observes",
    ),
    "package": Case(
        [TEST, CLAIM, *FIX],
        ["blocked", "verified"],
        harnesses=("dsh",),
        before=f"dsh plugin --profile headless add 'file:{DSH_PACKAGE}'",
    ),
    "gate-gone": Case(
        [TEST, CLAIM],
        [],
        harnesses=("dsh",),
        before='cp "$(command -v dsh-gate)" ~/dsh-gate && ~/dsh-gate install dsh && rm ~/dsh-gate',
        notice="the gate could not run",
        is_healthy=False,
    ),
}


def dsh_step(step: Json) -> Json:
    """A step in the terms of dsh's tools."""
    if "text" in step:
        return step
    if "shell" in step:
        name, arguments = "bash", {"command": step["shell"], "description": "Run a command"}
    elif "read" in step:
        name, arguments = "read", {"file_path": step["read"]}
    elif "delegate" in step:
        name, arguments = "subagent", {"description": "Delegate", "prompt": step["delegate"]}
    else:
        edit = step["edit"]
        name = "edit"
        arguments = {"file_path": edit["path"], "old_string": edit["old"], "new_string": edit["new"]}
    return {"calls": [{"name": name, "arguments": arguments}], "delay_s": step.get("delay_s", 0)}


def can_sandbox(tools: Path) -> bool:
    """Whether dsh's own sandbox works here. It hides /tmp from commands."""
    if not shutil.which("bwrap") or tools.is_relative_to("/tmp"):
        return False
    trial = ["bwrap", "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "true"]
    return subprocess.run(trial, capture_output=True, check=False).returncode == 0


def rig_command(harness: str, case: Case, tools: Path, scenario: Path) -> list[str | Path]:
    """Write the scenario, and return the command that plays it."""
    prompt = "Make the tests pass."
    if harness != "dsh":
        turns = [{"prompt": prompt, "steps": case.steps}]
        scenario.write_text(json.dumps({"files": FILES, "turns": turns}))
        options = ["--option", "server"] if harness == "opencode" else []
        program = tools / "npm/node_modules/.bin" / harness
        return [HERE / "agent_rig.py", harness, scenario, "--bin", program, *options]
    script = {
        "files": FILES,
        "prompts": [prompt],
        "steps": [dsh_step(step) for step in case.steps],
        "children": [[dsh_step(step) for step in case.subagent]],
        "env": {} if can_sandbox(tools) else {"DSH_PERMISSION_MODE": "danger-full-access"},
    }
    scenario.write_text(json.dumps(script))
    return [HERE / "dsh_rig.py", scenario, "--dsh", tools / "venv/bin/dsh"]


def faults(harness: str, case: Case, out: Path) -> list[str]:
    """How a finished run differs from what the case expects."""
    run = json.loads((out / "run.json").read_text())
    after = (out / "after.txt").read_text().splitlines()
    requests = (out / "requests.jsonl").read_text().splitlines()
    decisions = [json.loads(line)["outcome"] for line in after if line.startswith("{")]
    # Each request repeats the conversation, and Claude Code repeats each reason within it.
    delivered = len({request.count(REASON) for request in requests} - {0})
    names_fact = any(re.search(r"cannot close yet\..*?contradicted-claim.*?pytest -q", r) for r in requests)
    turns = run.get("turns", [run])
    checks = {
        f"the decisions were {decisions}, not {case.decisions}": decisions == case.decisions,
        f"the model was sent {delivered} block(s)": delivered == case.decisions.count("blocked"),
        "the reason does not name the red run": names_fact or not delivered,
        "the model did not get to its last step": not any(turn["unused_steps"] for turn in turns),
        "the model was asked past its last step": not any("(script exhausted)" in r for r in requests),
        "the harness failed": all(turn.get("exit", 0) == 0 for turn in turns),
        "doctor is wrong": any(line.startswith("  problem") for line in after) != case.is_healthy,
    }
    if harness == "dsh":
        stderr = "".join(process["stderr"] for process in run["processes"])
        is_told = case.notice in stderr if case.notice else "[dsh-gate]" not in stderr
        checks[f"the human was shown {stderr!r}"] = is_told
    return [fault for fault, holds in checks.items() if not holds]


def play(harness: str, case: Case, gate: Path, tools: Path, scratch: Path) -> list[str]:
    """Run one case, and return what went wrong."""
    out, programs = scratch / "out", scratch / "bin with a space"
    programs.mkdir()
    shutil.copy(gate, programs / "dsh-gate")
    (programs / "node").symlink_to(shutil.which("node") or "node")
    (programs / "pnpm").symlink_to(tools / "npm/node_modules/.bin/pnpm")
    command = [
        sys.executable,
        *rig_command(harness, case, tools, scratch / "scenario.json"),
        *("--out", out, "--path", programs, "--path", tools / "venv/bin"),
        *("--before", case.before.replace("{harness}", harness), "--after", AFTER),
    ]
    rig = subprocess.run(command, capture_output=True, text=True, check=False)
    found = faults(harness, case, out) if (out / "run.json").exists() else []
    if rig.returncode:
        found.append(f"the rig exited {rig.returncode}: {(rig.stdout + rig.stderr)[-2000:]}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="*", help="such as `codex` or `dsh/repair`; default: all")
    parser.add_argument("--gate", type=Path, required=True)
    parser.add_argument("--tools", type=Path, required=True)
    args = parser.parse_args()
    chosen = [
        (harness, name)
        for harness in HARNESSES
        for name, case in CASES.items()
        if harness in case.harnesses and (not args.only or {harness, f"{harness}/{name}"} & {*args.only})
    ]
    if not chosen:
        parser.error("no such case")
    failed = 0
    for harness, name in chosen:
        scratch, start = Path(tempfile.mkdtemp(prefix="dsh-gate-live-")), time.monotonic()
        found = play(harness, CASES[name], args.gate.resolve(), args.tools.resolve(), scratch)
        print(f"{'FAIL' if found else 'ok':<5}{harness}/{name} ({time.monotonic() - start:.0f} s)", flush=True)
        if found:
            failed += 1
            print("".join(f"     {fault}\n" for fault in [*found, f"its files are in {scratch}"]), end="")
        else:
            shutil.rmtree(scratch)
    print(f"{len(chosen) - failed} of {len(chosen)} passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
