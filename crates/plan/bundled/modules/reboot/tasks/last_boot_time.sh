#!/bin/sh
# Plans compare two results to see a reboot, so nothing in one may move with the clock.
# shellcheck disable=SC2154 # The parameters are in the environment.
# shellcheck source=crates/plan/bundled/modules/bunraku_tasks/files/common.sh
. "$PT__installdir/bunraku_tasks/files/common.sh"

time=$(systemctl show -p UserspaceTimestamp 2>/dev/null | sed 's/^[^=]*=//')
[ -n "$time" ] || time=$(who -b 2>/dev/null)
id=$(cat /proc/sys/kernel/random/boot_id 2>/dev/null)
[ -n "$time$id" ] || fail 'the target does not tell when it booted'
succeed _output "$time" boot_id "$id"
