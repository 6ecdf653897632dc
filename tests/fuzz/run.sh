#!/bin/sh
# Fuzzes the parsers, one after another: tests/fuzz/run.sh [SECONDS] [TARGET...]
# Needs a C++ compiler. Keeps cargo-fuzz, the corpora and any failing input under target/.
set -eu
cd "$(dirname "$0")/../.."
seconds=${1:-120}
[ $# -eq 0 ] || shift
[ $# -gt 0 ] || set -- log posix powershell summary wording report diff policy dialect testgate

PATH=$PWD/target/tools/bin:$PATH
command -v cargo-fuzz >/dev/null || cargo install cargo-fuzz --debug --locked --root target/tools
# The same versions as the product.
cp Cargo.lock tests/fuzz/
# The dev profile keeps overflow checks. With no sanitizer, stable Rust will do.
cargo fuzz build --fuzz-dir tests/fuzz --dev --sanitizer none --target-dir target/fuzz
fuzzer=$(echo target/fuzz/*/debug/parsers)

# Real examples, beside the written ones in seeds/.
examples() {
  case $1 in
    log) echo tests/logs ;;
    summary) echo tests/runners ;;
    policy) echo adapters ;;
  esac
}

status=0
for target; do
  corpus=target/fuzz/corpus/$target
  mkdir -p "$corpus"
  # A line of `%%` parts two seeds.
  seeds=tests/fuzz/seeds/$target.txt
  [ ! -f "$seeds" ] || awk -v to="$corpus/seed-" '$0 == "%%" { n++; next } { print > (to (n + 0)) }' "$seeds"
  length=2048
  [ "$target" != log ] || length=32768
  # shellcheck disable=SC2046 # no word, or one
  if FUZZ_TARGET=$target nice "$fuzzer" "$corpus" $(examples "$target") -max_total_time="$seconds" \
    -max_len="$length" -timeout=20 -rss_limit_mb=1024 -artifact_prefix="$corpus-" 2>"$corpus.log"; then
    echo "$target: $(tail -n 1 "$corpus.log")"
  else
    echo "$target: FAILED, see $corpus.log"
    status=1
  fi
done
exit "$status"
