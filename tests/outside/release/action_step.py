"""Runs one step of an action.yml as a GitHub runner would, or prints its script.

action_step.py ACTION_FOLDER STEP_ID [INPUT=VALUE ...]
action_step.py ACTION_FOLDER --print
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")


def main():
    folder, wanted, *given = sys.argv[1:]
    action = yaml.safe_load(Path(folder, "action.yml").read_text())
    steps = {step["id"]: step for step in action["runs"]["steps"] if "run" in step}
    for name, step in steps.items():
        assert not EXPRESSION.search(step["run"]), f"{name}: pass values through env"
    if wanted == "--print":
        print(*(step["run"] for step in steps.values()), sep="\n")
        return 0

    # Outside a pull request, the expressions in the defaults are empty.
    declared = action["inputs"].items()
    inputs = {name: EXPRESSION.sub("", spec["default"]) for name, spec in declared}
    for pair in given:
        name, _, value = pair.partition("=")
        assert name in inputs, f"no input is named {name}"
        inputs[name] = value
    env = os.environ | {"GITHUB_ACTION_PATH": folder}
    for name, value in steps[wanted].get("env", {}).items():
        env[name] = EXPRESSION.sub(lambda found: inputs[found[1].removeprefix("inputs.")], value)
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
    return subprocess.call([*shell, steps[wanted]["run"]], env=env)


if __name__ == "__main__":
    sys.exit(main())
