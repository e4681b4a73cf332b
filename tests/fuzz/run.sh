#!/bin/sh
# Usage: run.sh BUILD SECONDS [TARGET...]
# Fuzzes the named targets, or all of them, for SECONDS each. With 0 it only replays what it has.
#
# The target tests/fuzz/NAME.c starts from the files in tests/fuzz/seeds/NAME/, which may be links
# to other files of ours. What it learns, and any input that fails, goes under BUILD/corpus/.
set -eu
build=$1
seconds=$2
shift 2
here=$(dirname "$0")

if [ $# -eq 0 ]; then
    for source in "$here"/*.c; do
        set -- "$@" "$(basename "$source" .c)"
    done
fi
limit=-max_total_time=$seconds
[ "$seconds" -gt 0 ] || limit=-runs=0

for target; do
    corpus=$build/corpus/$target
    mkdir -p "$corpus"
    [ ! -d "$here/seeds/$target" ] || cp -RL "$here/seeds/$target/." "$corpus"
    if "$build/tests/fuzz/$target" "$limit" -timeout=20 -artifact_prefix="$corpus-" "$corpus" \
        >"$corpus.log" 2>&1; then
        echo "$target: $(tail -n 1 "$corpus.log")"
    else
        tail -n 60 "$corpus.log"
        echo "$target failed; the whole log is $corpus.log" >&2
        exit 1
    fi
done
