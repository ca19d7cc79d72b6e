# The agents of a scenario. Each keeps its state in $NODES/NAME, and is called NAME.example.test.

# Scenarios that test the server call this first, so that the agent is the real Puppet.
agent_use_reference() { AGENT_KIND=reference; }

# The larger heap and the cache of compiled code make Puppet start sooner.
_real_puppet() {
  RUBY_GC_HEAP_0_INIT_SLOTS=600000 RUBY_GC_HEAP_1_INIT_SLOTS=200000 RUBY_GC_HEAP_2_INIT_SLOTS=100000 \
    RUBY_GC_MALLOC_LIMIT=64000000 RUBY_GC_OLDMALLOC_LIMIT=64000000 \
    ruby -r "$CONFORMANCE"/lib/quick_start.rb /usr/bin/puppet "$@"
}

# agent_configure NAME [SETTING=VALUE]...: writes the node's puppet.conf, with these settings in [agent].
agent_configure() {
  local dir=$NODES/$1
  mkdir -p "$dir"/{etc,var,run,log,public,code} /etc/facter /etc/puppetlabs/facter
  # Facts that ask the network, or are slow to gather, have no part in these scenarios.
  local blocked='EC2, az_metadata, gce, cloud, "file system", disks, augeas, networking, legacy, hypervisors, ssh, dmi'
  echo "facts: { blocklist: [$blocked] }" | tee /etc/facter/facter.conf >/etc/puppetlabs/facter/facter.conf
  printf '%s\n' '[main]' "certname = $1.example.test" 'server = puppet' 'keylength = 2048' '[agent]' "${@:2}" \
    >"$dir"/etc/puppet.conf
}

# agent_puppet NAME SUBCOMMAND [ARGUMENT]...: any subcommand, with the node's directories.
agent_puppet() {
  local dir=$NODES/$1 program=puppet
  [[ ${AGENT_KIND:-$UNDER_TEST} == reference ]] && program=_real_puppet
  [[ -d $dir/etc ]] || agent_configure "$1"
  $program "${@:2}" --confdir "$dir"/etc --vardir "$dir"/var --ssldir "$dir"/ssl --rundir "$dir"/run \
    --logdir "$dir"/log --publicdir "$dir"/public --codedir "$dir"/code --color false </dev/null
}

# agent_run LABEL NAME [ARGUMENT]...: one run. Prints its detailed exit code; its log is in /tmp/agent.log.
# Unlike --test, this leaves usecacheonfailure as it is.
agent_run() {
  agent_puppet "$2" agent --onetime --no-daemonize --detailed-exitcodes --verbose "${@:3}" >/tmp/agent.log 2>&1
  echo "$1: exit $?"
  { echo "## $1 (${SECONDS}s)"; cat /tmp/agent.log; } >&2
}

# agent_logged TEXT: did the last run's log hold TEXT, a name or value from the input?
agent_logged() {
  grep -qF -- "$1" /tmp/agent.log && echo "  log mentions $1" || echo "  log does not mention $1"
}

# agent_summary NAME FILTER, agent_report NAME FILTER, agent_cache NAME FILTER: jq on the node's
# last_run_summary.yaml, last_run_report.yaml and cached catalog.
agent_summary() { yaml_as_json "$NODES"/"$1"/public/last_run_summary.yaml | json_pick summary "$2"; }
agent_report() { yaml_as_json "$NODES"/"$1"/var/state/last_run_report.yaml | json_pick "local report" "$2"; }
agent_cache() { cat "$NODES"/"$1"/var/client_data/catalog/*.json 2>/dev/null | json_pick cache "$2"; }
