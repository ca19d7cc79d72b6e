# For the scenarios that install Bunraku's packages, on a machine without a network.

# unlink_program: takes away the links that other scenarios use, and leaves the program's path in $PROGRAM.
unlink_program() {
  PROGRAM=$(realpath /usr/local/bin/bunraku)
  find /usr/local/bin -lname "$PROGRAM" -delete
  hash -r
}

# build_package deb|rpm [--links]: prints its path.
build_package() { "$CONFORMANCE/../packaging/build-$1.sh" "${@:2}" "$PROGRAM" /srv/packages; }

# repack NAME...: makes /srv/packages/NAME.deb of each installed package, in the place of a mirror.
repack() {
  local name root file
  for name; do
    root=/srv/repacked/$name
    mkdir -p "$root/DEBIAN" /srv/packages
    dpkg -L "$name" | grep '^/[^.]' | tar -c --no-recursion --ignore-failed-read -T - 2>/dev/null | tar -xC "$root"
    dpkg -s "$name" | sed '/^Status:/d; /^Conffiles:/d; /^ \//d' >"$root/DEBIAN/control"
    for file in conffiles preinst postinst prerm postrm; do
      [[ ! -e /var/lib/dpkg/info/$name.$file ]] || cp "/var/lib/dpkg/info/$name.$file" "$root/DEBIAN/$file"
    done
    dpkg-deb -Znone --build "$root" "/srv/packages/$name.deb" >&2
  done
}

apt_install() { quietly env DEBIAN_FRONTEND=noninteractive apt-get install -y -o Dpkg::Options::=--force-confold "$@"; }

# await COMMAND...: tries it for two minutes.
await() {
  local _
  for _ in {1..600}; do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  echo "never: $*"
  journalctl -n 40 --no-pager >&2
}

# runs UNIT: prints which program is the unit's.
runs() {
  local program
  program=$(readlink "/proc/$(systemctl show -P MainPID "$1")/exe")
  echo "  $1: $(systemctl is-active "$1"), $(systemctl is-enabled "$1"), $(basename "$program" | tr -d 0-9.)"
}

# The image's PuppetDB has no database for its own scripts to drop.
remove_puppetdb() {
  rm /var/lib/dpkg/info/puppetdb.{prerm,postrm}
  dpkg --purge puppetdb puppet-terminus-puppetdb >&2
}
