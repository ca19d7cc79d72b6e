# Applying one resource.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

was_done() { grep -q hello out; }

race start 100 "puppet apply -e 'notify { hello: }'"
