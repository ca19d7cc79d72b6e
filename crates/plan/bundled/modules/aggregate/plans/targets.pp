# @summary Runs a task, a command or a script, and names the targets that give each value.
# @param targets The targets to run it on.
# @param task A task to run.
# @param command A command to run.
# @param script A script to run.
# @param params The parameters of the task, or the options of the command or script.
plan aggregate::targets(
  TargetSpec $targets,
  Optional[String] $task = undef,
  Optional[String] $command = undef,
  Optional[String] $script = undef,
  Hash[String, Data] $params = {},
) {
  [$runner, $name] = bunraku_tasks::choose('aggregate', { 'task' => $task, 'command' => $command, 'script' => $script })
  return aggregate::targets(call($runner, $name, $targets, $params))
}
