# Applying 1,000 resources, with all to do.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

was_done() { (($(find /srv/sites | wc -l) == 951)); }

PREPARE='rm -rf /srv/sites' race first_run 10 "puppet apply $BENCH/manifests/thousand.pp"
