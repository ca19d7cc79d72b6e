# The CPU of an agent's run with nothing to do on a realistic host: modules, services, packages and files from the server.
# boots: its 30 services are real

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

GOAL=30

mkdir -p code/modules/site/{files,manifests}
for module in stdlib concat inifile apt systemd; do
  cp -rL "$LAB_MODULES/$module" code/modules/
done
for number in {1..500}; do
  seq "$number" $((number + 500)) >"code/modules/site/files/page$number.html"
done
packages=$(dpkg-query -Wf "'\${Package}',\n" | sed -n 1,100p)
echo "class site { package { [$packages]: ensure => installed } }" >code/modules/site/manifests/init.pp
install -D "$BENCH/manifests/web_host.pp" code/environments/production/manifests/site.pp
# The module apt wants this package, and the machine has no network.
mkdir -p gnupg/DEBIAN
printf '%s\n' 'Package: gnupg' 'Version: 1' 'Architecture: all' 'Maintainer: Bunraku' 'Description: empty' >gnupg/DEBIAN/control
dpkg-deb --build gnupg >log && dpkg -i gnupg.deb >log
rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*

# Both agents ask the same server, whose own work is not counted.
server_configure autosign=true
server_start bunraku 2>server.log
mkdir -p "$NODES/node/etc"
printf '%s\n' '[main]' 'certname = node.example.test' 'server = puppet' 'keylength = 2048' >"$NODES/node/etc/puppet.conf"
agent=(agent --onetime --logdest console --no-daemonize --detailed-exitcodes)
agent+=(--confdir "$NODES/node/etc" --vardir "$NODES/node/var" --ssldir "$NODES/node/ssl")
/ours/puppet "${agent[@]}" >log 2>&1
(($? == 2)) || give_up "the first run failed: $(grep -A3 ^Error log | sed -n 1,20p)"
systemctl is-active -q app30 || give_up 'the work was not done'

theirs=$(best_cpu 2 puppet "${agent[@]}") || exit
ours=$(best_cpu 5 /ours/puppet "${agent[@]}") || exit
server_stop
awk -v theirs="$theirs" -v ours="$ours" -v goal=$GOAL 'BEGIN {
  printf "%-28s puppet %7.3f s   bunraku %7.3f s   %6.1f times, goal %d\n", "web_host", theirs, ours, theirs / ours, goal
  exit theirs / ours < goal
}'
