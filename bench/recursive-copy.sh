#!/usr/bin/env bash
# Copies trees of growing size with `recurse => true`, inside a temporary folder, and then applies each again.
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

# measure RUN COUNT STATUS: adds a row to the results.
measure() {
  local status=0
  /usr/bin/time -o "$scratch/time" -f '%U %S %M' "$program" apply --detailed-exitcodes --confdir "$scratch/etc" \
    --codedir "$scratch/code" --vardir "$scratch/var" --publicdir "$scratch/var/public" --rundir "$scratch/var/run" \
    --logdir "$scratch/var/log" \
    -e "file { '$scratch/copy': source => '$scratch/source', recurse => true, max_files => -1 }" >/dev/null || status=$?
  ((status == $3)) || { echo "the run '$1' of $2 files exited with $status" >&2; exit 1; }
  echo "$1 $2 $(tail -1 "$scratch/time")" >>"$scratch/results"
}

for count in "${counts[@]}"; do
  rm -rf "$scratch"/{source,copy} "${scratch:?}/var"
  make_tree "$count"
  measure copy "$count" 2
  diff -r "$scratch/source" "$scratch/copy"
  measure again "$count" 0
done

sort -s -r -k1,1 "$scratch/results" | awk '
  BEGIN { printf "%-6s %8s %8s %8s %12s\n", "run", "files", "CPU s", "MB", "growth" }
  {
    cpu = $3 + $4; growth = ""
    if ($1 == run && former_cpu > 0) {
      growth = sprintf("%.1f, %.1f", cpu / former_cpu, $5 / former_memory)
      allowed = 1.2 * $2 / former_count
      if (cpu / former_cpu > allowed || $5 / former_memory > allowed) failed = 1
    }
    printf "%-6s %8d %8.2f %8.0f %12s\n", $1, $2, cpu, $5 / 1024, growth
    run = $1; former_count = $2; former_cpu = cpu; former_memory = $5
  }
  END { exit failed }'
