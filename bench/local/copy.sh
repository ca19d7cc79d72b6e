# A recursive copy of growing trees, and the same again; the best of three runs.

# shellcheck source=bench/lib/local.sh
. "$BENCH/lib/local.sh"

# make_tree COUNT: small files, a hundred to a folder.
make_tree() {
  local n
  rm -rf source
  for ((n = 0; n < $1; n++)); do
    ((n % 100)) || mkdir -p "source/$((n / 100))"
    echo "file $n" >"source/$((n / 100))/$n"
  done
}

# run NAME COUNT STATUS: adds a line to NAME.results.
run() {
  printf '%s ' "$2" >>"$1.results"
  measure "$3" "$PROGRAM" apply --detailed-exitcodes --confdir "$root/etc" --codedir "$root/code" \
    --vardir "$root/var" --publicdir "$root/var/public" --rundir "$root/var/run" --logdir "$root/var/log" \
    -e "file { '$root/copy': source => '$root/source', recurse => true, max_files => -1 }" >>"$1.results"
}

for count in 1000 10000 100000; do
  make_tree "$count"
  for _ in 1 2 3; do
    rm -rf copy ./var
    run copy "$count" 2
    run again "$count" 0
  done
  diff -r source copy
done

status=0
for name in copy again; do
  sort -k1,1n -k2,2n "$name.results" | awk '!seen[$1]++' | judge_growth "$name" || status=1
done
exit "$status"
