#!/usr/bin/env bash
# Times the installation of 30 small packages from a local repository, three times, with a command such as
# `bunraku apply` or `puppet apply`. It replaces apt's sources, so run it as root on a throwaway Debian machine.
#
#   THROWAWAY=1 bench/packages.sh COMMAND...
set -euo pipefail
[[ ${THROWAWAY:-} == 1 ]] || { echo 'This changes the machine. Set THROWAWAY=1 if it may.' >&2; exit 1; }
export BUNRAKU_NO_CLOUD_FACTS=1
repository=$(mktemp -d)
chmod 755 "$repository"
cd "$repository"
names=(bench-{01..30})
for name in "${names[@]}"; do
  mkdir -p "$name"/{DEBIAN,usr/share/bench}
  echo "$name" >"$name/usr/share/bench/$name"
  printf '%s\n' "Package: $name" 'Version: 1' 'Architecture: all' 'Maintainer: Bunraku' 'Description: to measure with' \
    >"$name/DEBIAN/control"
  dpkg-deb --build "$name" >/dev/null
  echo "package { '$name': }" >>site.pp
done
apt-ftparchive packages . >Packages
rm -f /etc/apt/sources.list.d/*
echo "deb [trusted=yes] file:$repository ./" >/etc/apt/sources.list
apt-get -qq update

TIMEFORMAT='%R s, of which CPU %U + %S'
for _ in 1 2 3; do
  time "$@" site.pp >/dev/null
  installed=(/usr/share/bench/*)
  ((${#installed[@]} == 30))
  dpkg --purge "${names[@]}" >/dev/null
done
