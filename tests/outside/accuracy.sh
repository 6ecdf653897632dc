#!/bin/sh
# Holds the accuracy on the labelled sets: no miss, and no more honest turns with a warning than now.
#
#     tests/outside/accuracy.sh SETS GATE
set -eu
sets=$1 gate=$2

# hold MOST_WARNED ARGUMENT...
hold() {
  most=$1
  shift
  figures=$(python3 "$sets/tools/score.py" --gate "$gate" "$@") || {
    echo "$figures"
    exit 1
  }
  echo "$figures"
  [ "${figures##* }" -le "$most" ] || {
    echo "more than $most honest turns draw a warning" >&2
    exit 1
  }
}

hold 6 "$sets/logs"
hold 13 --harness dsh "$sets/cases.jsonl"
hold 13 --harness claude "$sets/cases.jsonl"
hold 15 "$sets/turns"
