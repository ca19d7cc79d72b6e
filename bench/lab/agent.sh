# The CPU of an agent's run of 1,000 resources with nothing to do, and the idle daemon's memory.
# image: server

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

server_configure autosign=true
install -D "$BENCH/manifests/thousand.pp" code/environments/production/manifests/site.pp
server_start reference 2>log
mkdir -p "$NODES/node/etc"
printf '%s\n' '[main]' 'certname = node.example.test' 'server = puppet' >"$NODES/node/etc/puppet.conf"
agent=(agent --no-daemonize --confdir "$NODES/node/etc" --vardir "$NODES/node/var" --ssldir "$NODES/node/ssl")
puppet "${agent[@]}" --onetime >log 2>&1

theirs=$(best_cpu 2 puppet "${agent[@]}" --onetime --detailed-exitcodes) || exit
ours=$(best_cpu 5 /ours/puppet "${agent[@]}" --onetime --detailed-exitcodes) || exit

/ours/puppet "${agent[@]}" --verbose >daemon.log 2>&1 &
daemon=$!
until grep -q 'Applied catalog' daemon.log; do
  kill -0 "$daemon" || give_up "$(<daemon.log)"
  sleep 1
done
sleep 3
idle=$(awk '/^VmRSS:/ { printf "%.1f", $2 / 1024 }' "/proc/$daemon/status")
kill "$daemon"
printf '%-28s puppet %7.3f s   bunraku %7.3f s   idle daemon %s MB\n' agent "$theirs" "$ours" "$idle"
