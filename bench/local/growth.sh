# How CPU and memory grow with the size of the work.

# shellcheck source=bench/lib/local.sh
. "$BENCH/lib/local.sh"

# cost compile | apply
cost() {
  if [[ $1 == compile ]]; then
    measure 0 "${compile[@]}"
    return
  fi
  mkdir -p "$scratch/facts.d"
  cp "$scratch/facts.json" "$scratch/facts.d"
  measure 0 "$PROGRAM" apply --noop --pluginfactdest "$scratch/facts.d" "${folders[@]}" \
    "$scratch/production/manifests/site.pp"
}

# For each first word of its lines, in order, the means of the other two.
means() {
  awk '{ count[$1]++; cpu[$1] += $2; memory[$1] += $3 }
    END { for (key in count) printf "%s %.0f %.0f\n", key, cpu[key] / count[key], memory[key] / count[key] }' | sort -n
}

# grow COMMAND MANIFEST SIZE...: a machine's speed drifts, so the sizes take turns, and the mean counts. The best of
# several short runs would meet a quick moment, and that of long runs would not.
grow() {
  local size figures
  for _ in 1 2 3 4 5; do
    for size in "${@:3}"; do
      enter "$2" "$size"
      figures=$(cost "$1") || return
      echo "$size $figures"
    done
  done | means | judge_growth "$1 $2"
}

status=0
for command in compile apply; do
  for manifest in resources collectors chains; do
    grow "$command" "$manifest" 2000 20000 200000 || status=1
  done
done
grow compile hiera 1000 10000 100000 || status=1
exit "$status"
