#!/usr/bin/env bash
# Makes a Debian package of a binary that runs on this machine, and prints the package's path. Needs dpkg, not root.
#
#   packaging/build-deb.sh [--links] BINARY [FOLDER]
#
# With --links, the package also has the commands puppet, facter and bolt, and conflicts with those programs.
set -euo pipefail
umask 022
packaging=$(dirname "$(realpath "$0")")
links=()
[[ ${1:-} != --links ]] || { links=(puppet facter bolt); shift; }
[[ -x ${1:-} ]] || { echo "usage: $0 [--links] BINARY [FOLDER]" >&2; exit 1; }
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
share=$root/usr/share

install -D "$1" "$root/usr/bin/bunraku"
install -D -t "$root/usr/libexec/bunraku" "$packaging/start-server"
install -Dm644 -t "$root/usr/lib/systemd/system" "$packaging"/*.service
install -Dm644 -t "$share/doc/bunraku" "$packaging/../README.md"
install -Dm644 -t "$share/doc/bunraku/docs" "$packaging"/../docs/*.md
install -m644 "$packaging/../LICENSE" "$share/doc/bunraku/copyright"
install -D -t "$root/DEBIAN" "$packaging"/debian/*

# This machine's puppet.conf has no say in the package.
bunraku() { "$root/usr/bin/bunraku" "$@" --confdir "$root/none"; }
bunraku manpages "$share/man/man1"
gzip -9n "$share"/man/man1/*
mkdir -p "$share"/{bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d}
for name in bunraku "${links[@]}"; do
  link=()
  if [[ $name != bunraku ]]; then
    link=(--for "$name")
    ln -s bunraku "$root/usr/bin/$name"
    page=bunraku-$name.1.gz
    [[ $name != puppet ]] || page=bunraku.1.gz
    ln -s "$page" "$share/man/man1/$name.1.gz"
  fi
  bunraku completions bash "${link[@]}" >"$share/bash-completion/completions/$name"
  bunraku completions zsh "${link[@]}" >"$share/zsh/vendor-completions/_$name"
  bunraku completions fish "${link[@]}" >"$share/fish/vendor_completions.d/$name.fish"
done

read -r _ version _ < <("$root/usr/bin/bunraku" --version)
architecture=$(dpkg --print-architecture)
glibc=$(grep -aoE 'GLIBC_[0-9]+\.[0-9]+' "$1" | sort -uV | tail -1 || true)
{
  echo 'Package: bunraku'
  echo "Version: $version"
  echo "Architecture: $architecture"
  echo "Maintainer: ${MAINTAINER:-Bunraku <root@localhost>}"
  echo "Installed-Size: $(du -sk "$root" | cut -f1)"
  [[ -z $glibc ]] || echo "Depends: libc6 (>= ${glibc#GLIBC_}), libgcc-s1"
  echo 'Recommends: ruby, ca-certificates'
  echo 'Suggests: git, openssh-client, libaugeas0'
  ((${#links[@]} == 0)) || echo 'Conflicts: puppet, puppet-agent, openvox-agent, facter, puppet-bolt, openbolt'
  echo 'Section: admin'
  echo 'Priority: optional'
  echo 'Description: configures machines from Puppet code'
  echo ' One program in the place of Puppet, its server, Facter and Bolt. Ruby is'
  echo ' needed only for the plugins of modules.'
} >"$root/DEBIAN/control"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

mkdir -p "${2:-.}"
package=${2:-.}/bunraku_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$root" "$package" >/dev/null
echo "$package"
