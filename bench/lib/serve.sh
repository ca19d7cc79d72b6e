# Times warm servers on the catalog of an OpenStack controller: two clients at once, and another fact in each request.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

unpack_case big-openstack-controller >/dev/null
mkdir -p code/environments
cp -r forge/*/production code/environments/
cp -r "$LAB_MODULES" code/modules

# Replaces the scenarios' quick start with what a user would run: the full JIT, and a JRuby for each core.
_java() {
  sed -i 's/max-active-instances: 1, compile-mode: off/max-active-instances: 2/' "$SERVER_DIR/puppetserver/lab.conf"
  exec java -Xms1g -Xmx2g -XX:ReservedCodeCacheSize=512m "$@"
}

# ask FIRST LAST: a catalog for each serial number.
ask() {
  PYTHONPATH=$CONFORMANCE/lib python3 "$BENCH/lib/ask.py" "$1" "$2" forge/*/facts.json
}

# serve KIND COUNT [SETTING=VALUE]...: prints the seconds for each catalog, and the megabytes of the server and its
# children.
serve() {
  local start end pid kilobytes=0
  rm -rf "$SERVER_DIR" "$NODES"
  {
    server_configure autosign=true "${@:3}"
    server_start "$1"
    server_request node
    server_collect node
  } >log 2>&1
  ask 1 40 || return
  start=$EPOCHREALTIME
  ask 1001 $((1000 + $2)) || return
  end=$EPOCHREALTIME
  for pid in "$SERVER_PID" $(pgrep -P "$SERVER_PID"); do
    kilobytes=$((kilobytes + $(awk '/^Pss:/ { print $2 }' "/proc/$pid/smaps_rollup")))
  done
  awk "BEGIN { print ($end - $start) / $2, $kilobytes / 1024 }"
  server_stop >log 2>&1
}

# race_servers NAME [OUR-SETTING=VALUE]...: Puppet Server is always tuned to keep its environments. The goal is a
# hundredth of its time and a tenth of its memory.
race_servers() {
  local theirs ours
  theirs=$(serve reference 20 environment_timeout=unlimited) || return
  ours=$(serve bunraku 200 "${@:2}") || return
  MEGABYTES=$(awk '{ print $2 / 10 }' <<<"$theirs") verdict "$1" 100 "$theirs" "$ours"
}
