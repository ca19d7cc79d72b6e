# Gathering all facts.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

was_done() { jq -e '.os.name and .memory.system and .networking.interfaces and .mountpoints and .ssh' out; }

race facts 50 'facter --json'
