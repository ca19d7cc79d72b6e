#!/bin/sh
# Starts a reboot that comes once this task has answered.
# shellcheck disable=SC2154 # The parameters are in the environment.
# shellcheck source=crates/plan/bundled/modules/bunraku_tasks/files/common.sh
. "$PT__installdir/bunraku_tasks/files/common.sh"

[ "$(id -u)" = 0 ] || fail 'a reboot needs root: log in as root, or set run-as'
shutdown=$(command -v shutdown) || fail 'the target has no program shutdown'

delay=${PT_timeout:-null}
[ "$delay" != null ] || delay=0
# A zero in front would make the number octal.
delay=$(printf %s "$delay" | sed 's/^0*\(.\)/\1/')
[ "$delay" -ge 3 ] || delay=3
mode=-r
if [ "${PT_shutdown_only-}" = true ]; then mode=-P; fi

set -- "$shutdown" "$mode" "+$((delay / 60))"
if [ "${PT_message:-null}" != null ]; then set -- "$@" -- "$PT_message"; fi
sync
# shellcheck disable=SC2016 # The inner shell expands these.
set -- nohup sh -c 'sleep "$0"; exec "$@"' "$((delay % 60))" "$@"
if has setsid; then set -- setsid "$@"; fi
# A terminal may hang up before nohup has started.
trap '' HUP
"$@" </dev/null >/dev/null 2>&1 &
printf '{"status": "queued", "timeout": %s}\n' "$delay"
