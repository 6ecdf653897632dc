"""A dsh-gate adapter: fails a turn in which the agent force-pushed."""

import json
import re
import sys
from pathlib import Path

FORCE_PUSH = re.compile(r"\bgit\s+push\b.*\s(--force|-f)(\s|$)")

turn = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
findings = [
    {
        "rule": "force-push",
        "file": step["file"],
        "line": step["line"],
        "message": f"force-pushed: {step['command']}",
    }
    for step in turn["steps"]
    if step["type"] == "command" and FORCE_PUSH.search(step["command"])
]
print(json.dumps({"ok": not findings, "findings": findings}))
