# PuppetDB's API on 1,000 nodes beside PuppetDB itself, and pages at ten times the nodes.
# image: server
# keeps: PuppetDB's loaded database, as loading it takes longer than all the rest

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"
set -euo pipefail

nodes=${FLEET_NODES:-1000}
sample=$(python3 "$BENCH/lib/fleet.py" --now 0 --nodes 30 | sha256sum)
kept=${KEPT:?}/fleet-$nodes-${sample:0:12}
mkdir -p "$kept"
[[ -e $kept/database.tar ]] || date +%s >"$kept/now"
now=$(<"$kept/now")

fleet() { python3 "$BENCH/lib/fleet.py" --now "$now" --nodes "$1"; }
sql() { psql -h /tmp -U postgres -qAtc "$1"; }

# As Debian's package runs it.
# shellcheck disable=SC2317 # _puppetdb_start calls it.
_java() { exec java -Xmx192m "$@"; }

load_puppetdb() {
  echo "Loading PuppetDB, which later runs will not need to do" >&2
  _puppetdb_start
  _puppetdb_wait
  fleet "$nodes" | gzip -1 >archive.tgz
  curl -fsS -o /dev/null -F archive=@archive.tgz http://127.0.0.1:8080/pdb/admin/v1/archive
  server_settle
  kill "$PUPPETDB_PID"
  wait "$PUPPETDB_PID" || true
  PUPPETDB_PID=
  sql 'VACUUM ANALYZE'
  runuser -u postgres -- /usr/lib/postgresql/*/bin/pg_ctl -D /srv/postgres -w -t 300 stop >&2
  tar -C /srv -cf "$kept/unfinished" postgres
  mv "$kept/unfinished" "$kept/database.tar"
}

# serve NAME NODES PORT: loads a store of our own, and serves it on that port.
serve() {
  local flags=(--confdir "$SERVER_DIR/etc" --store_file "/srv/$1.sqlite3")
  fleet "$2" | bunraku import - "${flags[@]}" 2>"$1.log" || { cat "$1.log" >&2 && return 1; }
  bunraku server "${flags[@]}" --puppetdb_port "$3" --listen_port $(($3 + 100)) 2>>"$1.log" &
  echo $! >"$1.pid"
  until curl -fsk -o /dev/null "https://puppet:$3/status/v1/simple"; do
    kill -0 $! || { cat "$1.log" >&2 && return 1; }
    sleep 0.2
  done
}

# megabytes PID...: the memory that they have between them.
megabytes() {
  for pid; do cat "/proc/$pid/smaps_rollup"; done | awk '/^Pss:/ { sum += $2 } END { print int(sum / 1024) }'
}

# The fleet is as fresh as it was when PuppetDB got it.
server_configure storeconfigs=true report_ttl=0 node_ttl=0 "node_silence=$(($(date +%s) - now + 5400))"
bunraku ca setup --confdir "$SERVER_DIR/etc" 2>/dev/null
# shellcheck disable=SC2034 # server_settle reads it.
SERVER_KIND=reference
_java_logging
if [[ -e $kept/database.tar ]]; then tar -C /srv -xf "$kept/database.tar"; else load_puppetdb; fi
[[ -z ${FLEET_LOAD_ONLY:-} ]] || exit 0

_puppetdb_start
serve same "$nodes" 8082
serve large $((10 * nodes)) 8083
_puppetdb_wait

status=0
python3 "$BENCH/lib/dashboards.py" compare "$now" 8081 8082 || status=1
# shellcheck disable=SC2046 # Each is a process.
theirs=$(megabytes "$PUPPETDB_PID" $(pgrep -u postgres))
ours=$(megabytes "$(<same.pid)")
echo "memory: PuppetDB and PostgreSQL $theirs MB, bunraku $ours MB, goal a tenth"
((10 * ours <= theirs)) || status=1
theirs=$(($(sql "SELECT pg_database_size('postgres')") >> 20))
ours=$(du -cm /srv/same.sqlite3* | awk 'END { print $1 }')
echo "disk: PostgreSQL $theirs MB without its log, bunraku $ours MB, goal no more"
((ours <= theirs)) || status=1
python3 "$BENCH/lib/dashboards.py" grow "$now" 8082 8083 || status=1
exit "$status"
