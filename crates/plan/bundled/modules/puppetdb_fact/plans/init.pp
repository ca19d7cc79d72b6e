# @summary Gives targets the facts that PuppetDB has under their host names.
# @param targets The targets to look up.
plan puppetdb_fact(TargetSpec $targets) {
  $wanted = get_targets($targets)
  $known = puppetdb_fact($wanted.map |$one| { $one.host })
  $wanted.each |$one| {
    unless $one.host in $known {
      fail_plan("PuppetDB has no facts of ${one.host}", 'bolt/puppetdb-error')
    }
    $one.add_facts($known[$one.host])
  }
  return $known
}
