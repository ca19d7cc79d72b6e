# Compiling five large catalogs, each in a new process. Caches on disk may be warm.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

# Puppet writes result.json, and Bunraku's catalog must have as many resources.
was_done() {
  local catalog=out
  [[ $1 != ruby* ]] || catalog=result.json
  jq -se 'map(.resources | length) | .[0] > 0 and .[0] == .[1]' result.json "$catalog"
}

mapfile -t names < <(sed -n 's/^=== \(big-.*\)/\1/p' "$CONFORMANCE/catalogs/modules/forge.cases")
status=0
for name in "${names[@]}"; do
  arguments=$(unpack_case "$name")
  # shellcheck disable=SC2016 # The variable belongs to jq.
  xargs jq -n '[{arguments: $ARGS.positional, result: "result.json"}]' --args -- <<<"$arguments" >jobs.json
  race "$name" 100 "ruby $BENCH/../lab/compile.rb apart jobs.json" "$PROGRAM $arguments" || status=1
done
exit "$status"
