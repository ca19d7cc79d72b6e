# What the local benchmarks share. They start in an empty temporary folder, and change nothing outside it.

root=$PWD

# enter MANIFEST SIZE: the commands that follow work in a folder for it, which is filled the first time.
# The manifest reads the facts `size` and `scratch`.
enter() {
  scratch=$root/$1-$2
  folders=(--confdir "$scratch/etc" --vardir "$scratch/var" --publicdir "$scratch/var" --environmentpath "$scratch")
  # shellcheck disable=SC2034 # The benchmarks use it.
  compile=("$PROGRAM" catalog compile node --facts "$scratch/facts.json" --render-as json "${folders[@]}")
  [[ ! -d $scratch ]] || return 0
  mkdir -p "$scratch"/production/{manifests,data}
  cp "$BENCH/manifests/$1.pp" "$scratch/production/manifests/site.pp"
  echo "{\"size\": $2, \"scratch\": \"$scratch/target\"}" >"$scratch/facts.json"
  [[ $1 != hiera ]] || write_hierarchy "$2"
}

# write_hierarchy KEYS: four levels, which hold every eighth, fourth, third and single key.
write_hierarchy() {
  local step
  echo '{version: 5, hierarchy: [{name: all, paths: [8.yaml, 4.yaml, 3.yaml, 1.yaml]}]}' \
    >"$scratch/production/hiera.yaml"
  for step in 8 4 3 1; do
    seq "$step" "$step" "$1" | sed "s/.*/app::key&: {level$step: &, path: '%{facts.scratch}\/&'}/" \
      >"$scratch/production/data/$step.yaml"
  done
}

# measure STATUS COMMAND...: prints the milliseconds of CPU that the command takes, and its megabytes.
# Fails unless it exits with STATUS. The shell's clock is finer than that of GNU time.
measure() {
  local status=0 TIMEFORMAT='%3U %3S'
  { time /usr/bin/time -q -o "$root/peak" -f %M "${@:2}" >/dev/null 2>"$root/log" || status=$?; } 2>"$root/times"
  if ((status != $1)); then
    tail "$root/log" >&2
    echo "the exit status was $status, not $1" >&2
    return 1
  fi
  awk -v peak="$(<"$root/peak")" '{ printf "%.0f %.0f\n", ($1 + $2) * 1000, peak / 1024 }' "$root/times"
}

# judge_growth NAME: prints lines of "SIZE MILLISECONDS MEGABYTES", each ten times the size of the one before.
# Fails if a step costs more than twelve times the CPU or the memory.
judge_growth() {
  awk -v name="$1" -v limit=12 '
    { printf "%-20s %7d %7d ms %5d MB", name, $1, $2, $3 }
    NR > 1 {
      printf "   x %4.1f CPU   x %4.1f memory", $2 / cpu, $3 / memory
      if ($2 > limit * cpu || $3 > limit * memory) steep = 1
    }
    { print ""; cpu = $2; memory = $3 }
    END { exit steep }'
}
