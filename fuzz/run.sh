#!/usr/bin/env bash
# Fuzzes each target, or those that are named, for SECONDS. Needs a C++ compiler; a stable Rust will do.
#
#   fuzz/run.sh SECONDS [TARGET...]
#
# Corpora, logs and failing inputs are kept in fuzz/work/TARGET. To repeat a failure, give its file to the target.
set -euo pipefail
cd "$(dirname "$0")"
seconds=${1:?how many seconds for each target?}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(basename -s .rs examples/*.rs)

# Naming the target keeps the instrumentation out of build scripts.
host=$(rustc --print host-tuple)
coverage=(level=4 inline-8bit-counters pc-table trace-compares)
[[ -e Cargo.lock ]] || cp ../Cargo.lock .
RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
  cargo build --target-dir target --target "$host" "${targets[@]/#/--example=}"

status=0
for target in "${targets[@]}"; do
  work=work/$target
  mkdir -p "$work/corpus"
  # Each line of a file of seeds is one input, with the escapes of printf.
  count=0
  while IFS= read -r seed; do
    count=$((count + 1))
    printf '%b' "$seed" >"$work/corpus/seed-$count"
  done <"seeds/$target.txt"
  if "target/$host/debug/examples/$target" "$work/corpus" -artifact_prefix="$work/" -max_total_time="$seconds" -max_len=2048 \
    -timeout=20 -rss_limit_mb=2048 >"$work/log" 2>&1; then
    echo "$target: $(tail -1 "$work/log")"
  else
    echo "$target: FAILED; see fuzz/$work/log"
    status=1
  fi
done
exit $status
