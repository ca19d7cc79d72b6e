# Compiling an OpenStack controller's catalog again in a loaded environment.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

arguments=$(unpack_case big-openstack-controller)
xargs "$PROGRAM" <<<"$arguments --repeat 20" >/dev/null 2>log || give_up "$(tail log)"
printf '%-28s %s\n' warm_openstack "$(tail -1 log)"
