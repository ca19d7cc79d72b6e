#!/bin/sh
# Manages a service. With the argument `agent`, the result is worded as for a target with an agent.
# shellcheck disable=SC2154 # The parameters are in the environment.
# shellcheck source=crates/plan/bundled/modules/bunraku_tasks/files/common.sh
. "$PT__installdir/bunraku_tasks/files/common.sh"

wording=${1:-shell}
name=$PT_name
[ "$wording" = shell ] || error_kind=puppet_error
check_name "$name"

# In a container it may be installed and not run. It would then call every service stopped.
is_systemd_idle() {
  [ ! -d /run/systemd/system ] && systemctl is-system-running 2>&1 </dev/null | grep -q 'offline\|unknown\|Failed'
}

case ${PT_provider:-null} in
  systemd) manager=systemctl ;;
  openrc) manager=rc-service ;;
  init | debian | redhat | service) manager=service ;;
  null)
    for manager in systemctl rc-service service ''; do
      if [ "$manager" = systemctl ] && is_systemd_idle; then continue; fi
      if has "$manager"; then break; fi
    done
    ;;
  *) fail "the provider '$PT_provider' is not supported: only systemd, openrc and init scripts are" ;;
esac
[ -n "$manager" ] || fail 'the target has neither a running systemd, rc-service nor service'

is_running() {
  if [ "$manager" = systemctl ]; then systemctl is-active --quiet "$name"; else "$manager" "$name" status; fi
} >/dev/null 2>&1 </dev/null

# Prints a word of `systemctl is-enabled`.
enablement() {
  if [ "$manager" = systemctl ]; then
    systemctl is-enabled "$name" 2>&1
    return
  fi
  if [ "$manager" = rc-service ]; then
    set -- /etc/runlevels/*/"$name"
  else
    set -- /etc/rc[2-5].d/S[0-9][0-9]"$name" /etc/rcS.d/S[0-9][0-9]"$name"
  fi
  for link; do
    if [ -e "$link" ]; then
      echo enabled
      return
    fi
  done
  echo disabled
}

change() {
  case $manager:$PT_action in
    systemctl:*) must systemctl "$PT_action" "$name" ;;
    # Left to itself, rc-update knows only the current runlevel.
    rc-service:enable) [ "$(enablement)" = enabled ] || must rc-update add "$name" default ;;
    rc-service:disable)
      must rc-service --exists "$name"
      for link in /etc/runlevels/*/"$name"; do
        if [ -e "$link" ]; then must rc-update del "$name" "$(basename "${link%/*}")"; fi
      done
      ;;
    service:enable | service:disable)
      if has update-rc.d; then
        # It only renames links, which a script that was never enabled lacks.
        must update-rc.d "$name" defaults
        must update-rc.d "$name" "$PT_action"
      elif [ "$PT_action" = enable ]; then
        must chkconfig "$name" on
      else
        must chkconfig "$name" off
      fi
      ;;
    *)
      # Some scripts fail where there is nothing to do.
      printed=$("$manager" "$name" "$PT_action" 2>&1 </dev/null) || case $PT_action:$printed in
        start:*'already running'* | stop:*'is not running'*) ;;
        *) fail "${printed:-$manager failed}" ;;
      esac
      ;;
  esac
}

as_for_an_agent() {
  state=stopped
  if is_running; then state=running; fi
  case $(enablement) in
    enabled | enabled-runtime | static | alias | generated) enabled=true ;;
    *) enabled=false ;;
  esac
  case $PT_action:$state:$enabled in
    status:*) succeed status "$state" enabled "$enabled" ;;
    start:running:* | stop:stopped:* | enable:*:true | disable:*:false) succeed status in_sync ;;
  esac
  if is_noop; then succeed status "would $PT_action"; fi
  change
  case $PT_action in
    stop) succeed status stopped ;;
    enable | disable) succeed status "${PT_action}d" ;;
    *) succeed status "${PT_action}ed" ;;
  esac
}

if [ "$wording" = agent ]; then as_for_an_agent; fi
if [ "$PT_action" != status ]; then
  if is_noop; then succeed status "would $PT_action"; fi
  change
fi
if [ "$manager" = systemctl ]; then
  must systemctl show "$name" -p LoadState -p MainPID -p ActiveState --no-pager
  state=$(printf %s "$printed" | tr '\n' ,)
else
  state=$("$manager" "$name" status 2>&1 </dev/null)
fi
case $PT_action in
  status | enable | disable) succeed status "$state" enabled "$(enablement)" ;;
  *) succeed status "$state" ;;
esac
