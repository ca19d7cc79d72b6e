# @summary Gathers the facts of targets, and keeps them for the rest of the run.
# @param targets The targets to ask.
plan facts(TargetSpec $targets) {
  $gathered = run_task('facts', $targets)
  $gathered.each |$one| { $one.target.add_facts($one.value) }
  return $gathered
}
