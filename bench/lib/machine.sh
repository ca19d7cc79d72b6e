# What the benchmarks in a lab machine share. Loading it enters the empty folder /case.

export CONFORMANCE=$BENCH/../conformance
for library in "$CONFORMANCE"/lib/*.sh; do
  # shellcheck source=/dev/null
  . "$library"
done

mkdir -p /case /ours /etc/facter
cd /case || exit
ln -s "$PROGRAM" /ours/puppet
ln -s "$PROGRAM" /ours/facter
ln -s "$PROGRAM" /usr/local/bin/bunraku
# Neither program looks for a cloud's metadata service.
echo 'facts: { blocklist: [EC2, az_metadata, gce] }' >/etc/facter/facter.conf

# race NAME GOAL COMMAND [OUR-COMMAND]: fails unless Bunraku is GOAL times faster. By default it runs the same command.
# The benchmark defines `was_done`, which is given the command and finds its stdout in the file `out`.
# The command in $PREPARE runs before each run, and $MEGABYTES limits Bunraku's memory.
race() {
  local theirs ours
  theirs=$(measure 2 "$3") || return
  ours=$(measure 10 "${4:-/ours/$3}") || return
  verdict "$1" "$2" "$theirs" "$ours"
}

# measure RUNS COMMAND: prints the seconds of the best run, and the peak megabytes.
measure() {
  ${PREPARE:-true}
  if ! /usr/bin/time -o peak -f %M sh -c "$2" >out 2>log; then
    tail -3 log >&2
    return 1
  fi
  if ! was_done "$2" >/dev/null 2>&1; then
    echo "the work was not done: ${2:0:60}" >&2
    return 1
  fi
  hyperfine -N --runs "$1" --prepare "${PREPARE:-true}" --export-json times.json "$2" >/dev/null 2>&1 || return
  echo "$(jq '.results[0].min' times.json) $(($(<peak) / 1024))"
}

# verdict NAME GOAL 'SECONDS MEGABYTES' 'OUR-SECONDS OUR-MEGABYTES'
verdict() {
  echo "$3 $4" | awk -v name="$1" -v goal="$2" -v limit="${MEGABYTES:-1000}" '{
    ratio = $1 / $3
    printf "%-28s puppet %7.3f s %5d MB", name, $1, $2
    printf "   bunraku %7.4f s %4d MB   %6.1f times, goal %d\n", $3, $4, ratio, goal
    if ($4 > limit) print "  more than " limit " MB"
    exit ratio < goal || $4 > limit
  }'
}

# best_cpu RUNS COMMAND...: prints the least CPU seconds of a run, with its children. Fails if a run does.
best_cpu() {
  local TIMEFORMAT='%3U %3S'
  rm -f seconds
  for _ in $(seq "$1"); do
    if ! { time "${@:2}" >log 2>&1; } 2>>seconds; then
      tail -3 log >&2
      return 1
    fi
  done
  awk '{ print $1 + $2 }' seconds | sort -n | sed -n 1p
}

# changes_something COMMAND: for a command with --detailed-exitcodes.
changes_something() {
  sh -c "$1"
  (($? == 2))
}

# unpack_case NAME: writes a case of forge.cases to /case/forge/NAME, and prints the arguments that compile it.
unpack_case() {
  "$CONFORMANCE/run" unpack -k "^forge/$1\$" -o /case "$CONFORMANCE/catalogs/modules/forge.cases"
}
