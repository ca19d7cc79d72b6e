# For the cases in forge/.

# twice [PATH]...: applies site.pp two times. After each, prints the events with their values and their names, the
# calls of fake programs, and these paths. A header that holds the date or names the program is left out.
twice() {
  local -x BUNRAKU_NO_CLOUD_FACTS=1
  mkdir -p /etc/facter /etc/puppetlabs/facter
  echo 'facts: { blocklist: [EC2, az_metadata, gce, cloud] }' | tee /etc/{,puppetlabs/}facter/facter.conf >/dev/null
  for _ in 1 2; do
    apply site.pp
    if [[ -e $APPLY_REPORT ]]; then
      events -v
      from_report '[.resource_statuses[].events[].name] | sort'
    fi
    calls
    show_tree "$@" | sed -E 's/# HEADER([^\\]|\\[^n])*\\n//g'
  done
}
