#!/usr/bin/env bash
# Makes an RPM, and prints its path. Needs rpmbuild, not root.
#
#   packaging/build-rpm.sh [--links] BINARY [FOLDER]
#
# With --links, it takes the place of Puppet's packages. For a binary that does not run here, NATIVE_BINARY names one that does.
set -euo pipefail
ZSH_COMPLETIONS=site-functions
# shellcheck source=packaging/contents.sh
. "$(dirname "$0")/contents.sh"

release=1
((${#links[@]} == 0)) || release=1.links
glibc=$(grep -aoE 'GLIBC_[0-9]+\.[0-9]+' "$binary" | sort -uV | tail -1 || true)
scriptlet() { echo "%$1"; sed '1d; s/%/%%/g' "$packaging/rpm/$1"; }
{
  echo 'Name: bunraku'
  echo "Version: $version"
  echo "Release: $release"
  echo 'Summary: Configures machines from Puppet code'
  echo 'License: Apache-2.0'
  echo "Packager: ${MAINTAINER:-Bunraku <root@localhost>}"
  echo 'AutoReqProv: no'
  [[ -z $glibc ]] || echo "Requires: glibc >= ${glibc#GLIBC_}"
  echo 'Recommends: ca-certificates'
  if ((${#links[@]})); then
    echo 'Requires: ruby >= 2.7'
    echo 'Recommends: augeas-libs, virt-what'
    for name in "${provides[@]}"; do
      echo "Provides: $name = $puppet_version"
      echo "Obsoletes: $name < 9"
    done
    echo 'Conflicts: puppet-bolt, openbolt'
  else
    echo 'Recommends: ruby'
  fi
  echo '%description'
  echo 'One program in the place of Puppet, its server, Facter and Bolt.'
  echo '%install'
  echo "cp -a '$root/.' %{buildroot}"
  for name in post preun postun; do scriptlet $name; done
  ((${#links[@]} == 0)) || for name in pre posttrans; do scriptlet $name; done
  echo '%files'
  echo '%defattr(-,root,root,-)'
  (cd "$root" && find . ! -type d -printf '"/%P"\n' -o -path '*/bunraku*' -printf '%%dir "/%P"\n')
} >"$scratch/bunraku.spec"

name=bunraku-$version-$release.$machine.rpm
rpmbuild -bb --quiet --target "$machine" "$scratch/bunraku.spec" \
  --define "_topdir $scratch/rpm" --define "_rpmdir $(realpath "$folder")" --define "_build_name_fmt $name" \
  --define '__os_install_post %{nil}' --define '_build_id_links none' --define '_binary_payload w6.gzdio' \
  --define 'debug_package %{nil}' >&2
echo "$folder/$name"
