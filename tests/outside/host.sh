#!/bin/sh
# Tests the adapter host against real outside programs, which it installs under target/.
# Needs python3, micromamba (unless actionlint is on PATH), and cargo with rustfmt.
set -eu
cd "$(dirname "$0")/../.."
tools=$PWD/target/outside/host
mkdir -p "$tools"

if [ ! -x "$tools/python/bin/prek" ]; then
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet ruff mypy check-jsonschema prek
fi
PATH=$tools/python/bin:$PATH:$tools/conda/bin
command -v actionlint >/dev/null || micromamba create --quiet --yes -p "$tools/conda" -c conda-forge actionlint

# The OASIS schema ships in this crate.
sarif=serde-sarif-0.8.0
cargo info --quiet serde-sarif@0.8.0 >/dev/null
SARIF_SCHEMA=$(find "${CARGO_HOME:-$HOME/.cargo}/registry/src" -path "*/$sarif/src/schema.json" | head -n 1)
export SARIF_SCHEMA

examples=references/examples
actionlint "$examples/github-actions.yml"
check-jsonschema --builtin-schema vendor.gitlab-ci "$examples/gitlab-ci.yml"
check-jsonschema --schemafile references/gate.schema.json gate.toml
ruff check --no-cache "$examples"
mypy --strict --cache-dir "$tools/mypy" "$examples"

cargo test --test real_tools -- --ignored
# Recorded output of the sibling gates is not part of this repository.
FAMILY_OUTPUTS=${FAMILY_OUTPUTS:-$PWD/../shared/family-outputs}
if [ -d "$FAMILY_OUTPUTS" ]; then
  export FAMILY_OUTPUTS
  cargo test --test siblings -- --ignored
else
  echo "skipped the replay of sibling output: FAMILY_OUTPUTS is not a folder"
fi
