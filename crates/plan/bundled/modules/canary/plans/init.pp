# @summary Runs a task, a command or a script on a few targets, and on the others only if that went well.
# @param targets The targets to run it on.
# @param task A task to run.
# @param command A command to run.
# @param script A script to run.
# @param params The parameters of the task, or the options of the command or script.
# @param canary_size How many targets go first. They are chosen at random.
plan canary(
  TargetSpec $targets,
  Optional[String] $task = undef,
  Optional[String] $command = undef,
  Optional[String] $script = undef,
  Hash[String, Data] $params = {},
  Integer $canary_size = 1,
) {
  [$runner, $name] = bunraku_tasks::choose('canary', { 'task' => $task, 'command' => $command, 'script' => $script })
  $options = $params + { '_catch_errors' => true }
  [$first, $others] = canary::random_split(get_targets($targets), $canary_size)
  $trial = call($runner, $name, $first, $options)
  $rest = if $trial.ok { call($runner, $name, $others, $options) } else { canary::skip($others) }
  $outcomes = canary::merge($trial, $rest)
  if $outcomes.ok { return $outcomes }

  $message = if $trial.ok {
    "it failed on ${rest.error_set.names.join(', ')}"
  } else {
    "it failed on the canary ${trial.error_set.names.join(', ')}, so ${others.length} more were skipped"
  }
  fail_plan($message, 'bolt/run-failure', { 'action' => $runner, 'object' => $name, 'result_set' => $outcomes })
}
