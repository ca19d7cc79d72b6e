#!/bin/sh
# Manages a package. With the argument `agent`, the result is worded as for a target with an agent.
# shellcheck disable=SC2154 # The parameters are in the environment.
# shellcheck source=crates/plan/bundled/modules/bunraku_tasks/files/common.sh
. "$PT__installdir/bunraku_tasks/files/common.sh"

# A parameter that is undef comes as JSON.
given() { [ "$1" = null ] || printf %s "$1"; }

wording=${1:-shell}
name=$PT_name
version=$(given "${PT_version-}")
options=$(given "${PT_manager_options-}")
provider=$(given "${PT_provider-}")
[ "$wording" = shell ] || error_kind=puppet_error
check_name "$name"
# $options is split into words, which are no globs.
set -f

case $provider in
  apt) manager=apt-get ;;
  dnf | yum | zypper) manager=$provider ;;
  '')
    for manager in apt-get dnf yum zypper ''; do
      if has "$manager"; then break; fi
    done
    ;;
  *) manager= ;;
esac
if [ -z "$manager" ]; then
  find_puppet "Without apt, dnf, yum or zypper, the task package"
  [ -z "$options" ] || fail 'manager_options is only for apt, dnf, yum and zypper'
fi

# Sets $installed to the version, or to nothing.
read_version() {
  case $manager in
    apt-get)
      # shellcheck disable=SC2016 # dpkg fills these in.
      installed=$(dpkg-query --show --showformat '${Status} ${Version}\n' "$name" 2>/dev/null |
        sed -n 's/^[a-z]* ok installed //p' | head -n 1)
      ;;
    '')
      # With any attribute, even the provider, `resource` would install it.
      resource --noop package "$name" ${provider:+"provider=$provider"}
      installed=$(attribute ensure)
      case $installed in absent | purged) installed= ;; esac
      ;;
    *)
      format='%{VERSION}-%{RELEASE}\n'
      installed=$(rpm -q --queryformat "$format" "$name" 2>/dev/null) ||
        installed=$(rpm -q --queryformat "$format" --whatprovides "$name" 2>/dev/null) || installed=
      installed=$(printf '%s\n' "$installed" | tail -n 1)
      ;;
  esac
}

# Prints the version that an upgrade would bring, if it is another.
newer_version() {
  case $manager in
    apt-get) apt-cache policy "$name" | sed -n 's/^ *Candidate: \([^(].*\)/\1/p' ;;
    dnf | yum) "$manager" --quiet check-update "$name" | while read -r package newer _; do
      if [ "${package%.*}" = "$name" ]; then echo "$newer"; fi
    done ;;
    zypper) zypper --non-interactive list-updates --all | tr -d ' ' | while IFS='|' read -r _ _ package _ newer _; do
      if [ "$package" = "$name" ]; then echo "$newer"; fi
    done ;;
  esac 2>/dev/null | tail -n 1 | grep -vxF -e "$installed"
}

# shellcheck disable=SC2086 # Each word of $options is an argument.
change() {
  case $manager:$PT_action in
    apt-get:uninstall) set -- remove "$name" ;;
    apt-get:install) set -- install "$name${version:+=$version}" ;;
    apt-get:upgrade) set -- install --only-upgrade "$name${version:+=$version}" ;;
    zypper:uninstall) set -- remove "$name" ;;
    zypper:*) set -- install "$name${version:+=$version}" ;;
    :uninstall) set -- absent ;;
    :install) set -- "${version:-installed}" ;;
    :upgrade) set -- "${version:-latest}" ;;
    *:uninstall) set -- remove "$name" ;;
    *) set -- "$PT_action" "$name${version:+-$version}" ;;
  esac
  case $manager in
    apt-get)
      export DEBIAN_FRONTEND=noninteractive
      must apt-get -y -q -o DPkg::Options::=--force-confold $options "$@"
      ;;
    zypper) must zypper --non-interactive $options "$@" ;;
    '') resource package "$name" "ensure=$1" ${provider:+"provider=$provider"} ;;
    *) must "$manager" -y $options "$@" ;;
  esac
}

tell_status() {
  if [ -z "$installed" ]; then
    [ "$wording" = shell ] || succeed status absent version ''
    succeed status uninstalled version ''
  fi
  latest=$(newer_version)
  case $wording:$manager:$latest in
    shell:*:) succeed status installed version "$installed" ;;
    shell:*) succeed status installed version "$installed" latest "$latest" ;;
    agent::) succeed status unknown version "$installed" ;;
    agent:*:) succeed status 'up to date' version "$installed" ;;
    *) succeed status 'out of date' version "$installed" latest "$latest" ;;
  esac
}

read_version
old=$installed
if [ "$PT_action" = status ]; then tell_status; fi
# An agent leaves a package that is there alone, whatever its version.
case $wording:$PT_action:$old in
  agent:install:?*) succeed status present version "$old" ;;
  agent:uninstall:) succeed status absent ;;
  shell:uninstall:) succeed status uninstalled ;;
esac
if is_noop; then succeed status "would $PT_action" version "$old"; fi
change
read_version
case $wording:$PT_action in
  *:uninstall)
    [ -z "$installed" ] || fail "$name is still installed"
    succeed status uninstalled
    ;;
  *:upgrade) succeed old_version "$old" version "$installed" ;;
  agent:install) succeed status installed version "$installed" ;;
  *) tell_status ;;
esac
