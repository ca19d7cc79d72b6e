# Applying 1,000 resources, with nothing to do.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

puppet apply "$BENCH/manifests/thousand.pp" >/dev/null 2>&1

was_done() {
  chmod 700 /srv/sites/site7
  changes_something "$1"
}

MEGABYTES=30 race converged 100 "puppet apply --detailed-exitcodes $BENCH/manifests/thousand.pp"
