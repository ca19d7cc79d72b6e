#!/usr/bin/env bash
# Copies trees of growing size with `recurse => true`, inside a temporary folder, and then applies each again.
# Each figure is from the best of three runs.
# Fails if ten times the files cost more than twelve times the CPU time or the memory.
#
#   bench/recursive-copy.sh [PROGRAM [COUNT...]]
#
# Needs GNU time. Each file is synced, so TMPDIR=/dev/shm keeps the disk out of the figures.
set -euo pipefail
program=$(realpath "${1:-target/release/bunraku}")
counts=("${@:2}")
((${#counts[@]})) || counts=(1000 10000 100000)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export BUNRAKU_NO_CLOUD_FACTS=1

# make_tree COUNT: small files, a hundred to a folder.
make_tree() {
  local n
  for ((n = 0; n < $1; n++)); do
    ((n % 100)) || mkdir -p "$scratch/source/$((n / 100))"
    echo "file $n" >"$scratch/source/$((n / 100))/$n"
  done
}

apply() {
  /usr/bin/time -o "$scratch/memory" -f %M "$program" apply --detailed-exitcodes --confdir "$scratch/etc" \
    --codedir "$scratch/code" --vardir "$scratch/var" --publicdir "$scratch/var/public" --rundir "$scratch/var/run" \
    --logdir "$scratch/var/log" \
    -e "file { '$scratch/copy': source => '$scratch/source', recurse => true, max_files => -1 }" >/dev/null 2>&3
}

# measure RUN COUNT STATUS: adds a row to the results. The shell's clock is finer than that of GNU time.
measure() {
  local status=0 TIMEFORMAT='%3U %3S'
  { time apply || status=$?; } 3>&2 2>"$scratch/time"
  ((status == $3)) || { echo "the run '$1' of $2 files exited with $status" >&2; exit 1; }
  echo "$1 $2 $(awk '{ print $1 + $2 }' "$scratch/time") $(tail -1 "$scratch/memory")" >>"$scratch/results"
}

for count in "${counts[@]}"; do
  rm -rf "$scratch/source"
  make_tree "$count"
  for _ in 1 2 3; do
    rm -rf "$scratch/copy" "${scratch:?}/var"
    measure copy "$count" 2
    measure again "$count" 0
  done
  diff -r "$scratch/source" "$scratch/copy"
done

sort -k1,1r -k2,2n -k3,3n "$scratch/results" | awk '
  BEGIN { printf "%-6s %8s %8s %8s %12s\n", "run", "files", "CPU s", "MB", "growth" }
  !seen[$1, $2]++ {
    cpu = $3; growth = ""
    if ($1 == run && former_cpu > 0) {
      growth = sprintf("%.1f, %.1f", cpu / former_cpu, $4 / former_memory)
      allowed = 1.2 * $2 / former_count
      if (cpu / former_cpu > allowed || $4 / former_memory > allowed) failed = 1
    }
    printf "%-6s %8d %8.3f %8.0f %12s\n", $1, $2, cpu, $4 / 1024, growth
    run = $1; former_count = $2; former_cpu = cpu; former_memory = $4
  }
  END { exit failed }'
