#!/bin/sh
# Prints facts as JSON. Other modules' tasks take this file alone, and call it with `platform` or `release`.

if [ "${PT__task-}" = facts ] || [ "${PT__task-}" = facts::ruby ]; then
  for puppet in /opt/puppetlabs/bin/puppet puppet bunraku "${BUNRAKU_PROGRAM-}"; do
    if [ -n "$puppet" ] && command -v "$puppet" >/dev/null; then
      # Before version 7, Puppet prints facts in another form.
      case $("$puppet" --version 2>/dev/null) in
        [1-6].*) exec "$(dirname "$(command -v "$puppet")")/facter" -p --json --show-legacy ;;
        *) exec "$puppet" facts show --show-legacy --render-as json ;;
      esac
    fi
  done
fi

# The value of a key in os-release, without what JSON would need escaped.
field() {
  cat /etc/os-release /usr/lib/os-release 2>/dev/null | sed -n "s/^$1=//p" | head -n 1 | tr -d "\"'\\\\"
}

capitalized() {
  printf %s "$1" | cut -c 1 | tr -d '\n' | tr '[:lower:]' '[:upper:]'
  printf %s "$1" | cut -c 2-
}

id=$(field ID)
release=$(field VERSION_ID)
codename=$(field VERSION_CODENAME)
# Only this file has the minor version of CentOS 7.
if [ -r /etc/redhat-release ]; then
  exact=$(sed -n 's/.* release \([0-9][0-9.]*\).*/\1/p' /etc/redhat-release)
  release=${exact:-$release}
  [ -n "$codename" ] || codename=$(sed -n 's/.*(\([^"\\]*\)).*/\1/p' /etc/redhat-release)
fi
[ -n "$release" ] || release=$(uname -r)

case $id in
  '') name=$(uname) ;;
  rhel) name=RedHat ;;
  centos) name=CentOS ;;
  ol) name=OracleLinux ;;
  sles) name=SLES ;;
  opensuse*) name=OpenSuSE ;;
  linuxmint) name=LinuxMint ;;
  *) name=$(capitalized "$id") ;;
esac
case " $id $(field ID_LIKE) " in
  *' debian '* | *' ubuntu '*) family=Debian ;;
  *' rhel '* | *' centos '* | *' fedora '*) family=RedHat ;;
  *' suse '* | *' sles '*) family=SuSE ;;
  *) family=$name ;;
esac

case ${1-} in
  platform) echo "$name" ;;
  release) echo "$release" ;;
  *)
    minor=$(echo "$release." | cut -d . -f 2)
    printf '{"os": {"name": "%s", "distro": {"codename": "%s"}, ' "$name" "$codename"
    printf '"release": {"full": "%s", "major": "%s", "minor": "%s"}, ' "$release" "${release%%.*}" "$minor"
    printf '"family": "%s"}}\n' "$family"
    ;;
esac
