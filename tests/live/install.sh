#!/bin/sh
# Installs the harnesses, at the versions that the manual names, and the plugins' linters.
#
#     tests/live/install.sh DIR
set -eu
dir=$1
mkdir -p "$dir"

# Runs the command after a stamp's name, unless the same command has succeeded before.
once() {
    stamp="$dir/$1.installed"
    shift
    [ "$(cat "$stamp" 2>/dev/null)" = "$*" ] && return
    "$@"
    echo "$*" >"$stamp"
}

once venv python3 -m venv "$dir/venv"
once python "$dir/venv/bin/pip" install --quiet --disable-pip-version-check \
    deepseek-harness-runtime-bin==0.2.1rc2 pytest==8.4.2 ruff==0.17.8
once npm npm install --prefix "$dir/npm" --no-audit --no-fund --loglevel error \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
    opencode-ai@1.19.5 pnpm@10.34.10
once lint npm install --prefix "$dir/lint" --no-audit --no-fund --loglevel error \
    eslint@9.39.5 @eslint/js@9.39.5 globals@17.15.1 typescript@5.9.3 @types/node@20.19.43
