"""The audit as DuckDB and a terminal see it. Run by ../audit.sh, which sets GATE."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import duckdb

GATE = os.environ["GATE"]
FALSE_CLAIM = Path(__file__).parent.parent / "release" / "false-claim.jsonl"
MANUAL = Path(__file__).parents[3] / "references" / "AUDIT.md"


def export(log, to):
    command = [GATE, "audit", log, "--format", "jsonl"]
    to.write_bytes(subprocess.check_output(command, cwd=to.parent, env={"HOME": str(to.parent)}))
    return to


def test_duckdb_infers_the_same_columns_from_any_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    undated = tmp_path / "undated.log"
    undated.write_text('{"type": "assistant/message", "content": "Hello."}\n')
    exports = [export(FALSE_CLAIM, tmp_path / "a.jsonl"), export(undated, tmp_path / "b.jsonl")]
    blocked, clean = (duckdb.sql(f"DESCRIBE FROM '{file}'").fetchall() for file in exports)
    assert blocked == clean
    types = {column[1].removesuffix(" WITH TIME ZONE") for column in clean}
    assert types == {"BIGINT", "BOOLEAN", "TIMESTAMP", "VARCHAR"}

    # The same export twice, as when two audits overlap.
    Path("team.jsonl").write_bytes(b"".join(file.read_bytes() for file in [*exports, exports[0]]))
    queries = re.findall(r"```sql\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    by_harness, by_rule = (duckdb.sql(query).fetchall() for query in queries)
    assert by_harness == [("dsh", 1, 1), ("flat", 1, 0)]
    assert ("contradicted-claim", 1) in by_rule


def test_a_terminal_gets_a_progress_bar_that_is_cleared(tmp_path):
    shutil.copy(FALSE_CLAIM, tmp_path)
    screen, terminal = pty.openpty()
    env = {"HOME": str(tmp_path), "TERM": "xterm"}
    report = subprocess.check_output([GATE, "audit", "."], cwd=tmp_path, env=env, stderr=terminal)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert b"/1 logs" in shown
    assert shown.endswith(b"\x1b[2K")
    assert b"logs," not in report
