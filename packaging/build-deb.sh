#!/usr/bin/env bash
# Makes a Debian package, and prints its path. Needs dpkg, not root.
#
#   packaging/build-deb.sh [--links] BINARY [FOLDER]
#
# With --links, it takes the place of Puppet's packages. For a binary that does not run here, NATIVE_BINARY names one that does.
set -euo pipefail
ZSH_COMPLETIONS=vendor-completions
# shellcheck source=packaging/contents.sh
. "$(dirname "$0")/contents.sh"

case $machine in
  x86_64) architecture=amd64 ;;
  aarch64) architecture=arm64 ;;
  *) architecture=$(dpkg --print-architecture) ;;
esac
glibc=$(grep -aoE 'GLIBC_[0-9]+\.[0-9]+' "$binary" | sort -uV | tail -1 || true)
depends=()
[[ -z $glibc ]] || depends+=("libc6 (>= ${glibc#GLIBC_})")
! grep -aq 'libgcc_s\.so' "$binary" || depends+=('libgcc-s1 | libgcc1')
if ((${#links[@]})); then
  version+=+links
  depends+=('ruby (>= 1:2.7)')
fi
joined() { printf '%s, ' "$@" | sed 's/, $//'; }

install -D -t "$root/DEBIAN" "$packaging"/debian/*
{
  echo 'Package: bunraku'
  echo "Version: $version"
  echo "Architecture: $architecture"
  echo "Maintainer: ${MAINTAINER:-Bunraku <root@localhost>}"
  echo "Installed-Size: $(du -sk "$root" | cut -f1)"
  ((${#depends[@]} == 0)) || echo "Depends: $(joined "${depends[@]}")"
  if ((${#links[@]})); then
    echo 'Recommends: ca-certificates, libaugeas0, virt-what'
    echo "Provides: $(joined "${provides[@]/%/ (= $puppet_version)}")"
    echo "Conflicts: $(joined "${provides[@]}" puppet-bolt openbolt)"
    echo "Replaces: $(joined "${provides[@]}" puppet-bolt openbolt)"
  else
    echo 'Recommends: ruby, ca-certificates'
  fi
  echo 'Suggests: git, openssh-client, libaugeas0'
  echo 'Section: admin'
  echo 'Priority: optional'
  echo 'Description: configures machines from Puppet code'
  echo ' One program in the place of Puppet, its server, Facter and Bolt. Ruby is'
  echo ' needed only for the plugins of modules.'
} >"$root/DEBIAN/control"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

package=$folder/bunraku_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$root" "$package" >/dev/null
echo "$package"
