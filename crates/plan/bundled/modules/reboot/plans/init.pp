# @summary Reboots targets, and waits until they are back.
# @param targets The targets to reboot.
# @param message What the users who are logged in are told.
# @param reboot_delay The seconds before the reboot; 3 at least.
# @param disconnect_wait The seconds from then until the first look.
# @param reconnect_timeout The seconds for which to go on looking.
# @param retry_interval The seconds between two looks.
# @param fail_plan_on_errors Whether a target that does not come back fails the plan.
plan reboot(
  TargetSpec $targets,
  Optional[String] $message = undef,
  Integer[1] $reboot_delay = 1,
  Integer[0] $disconnect_wait = 10,
  Integer[0] $reconnect_timeout = 180,
  Integer[0] $retry_interval = 1,
  Boolean $fail_plan_on_errors = true,
) {
  $all = get_targets($targets)
  if $all.empty { return ResultSet([]) }
  $before = without_default_logging() || { run_task('reboot::last_boot_time', $all) }
  $queued = run_task('reboot', $all, 'timeout' => $reboot_delay, 'message' => $message)
  if $queued.first['_noop'] { return $queued }

  ctrl::sleep(max($reboot_delay, 3) + $disconnect_wait)
  $deadline = Timestamp() + $reconnect_timeout
  # The lambda breaks off long before the end of this range.
  $missing = Integer[1, 1000000].reduce($all) |$awaited, $look| {
    if $awaited.empty or ($look > 1 and Timestamp() >= $deadline) { break() }
    if $look > 1 { ctrl::sleep(max($retry_interval, 0.1)) }
    $now = without_default_logging() || {
      run_task('reboot::last_boot_time', $awaited, '_catch_errors' => true)
    }
    $now.filter_set |$one| { !$one.ok or $one.value == $before.find($one.target.name).value }.targets
  }

  $late = {
    'msg' => "the target was not back from its reboot within ${reconnect_timeout} seconds",
    'kind' => 'bolt/reboot-timeout',
  }
  $outcomes = ResultSet(
    ($all - $missing).map |$one| { Result($one, { '_output' => 'rebooted' }) } +
    $missing.map |$one| { Result($one, { '_output' => 'failed to reboot', '_error' => $late }) }
  )
  if $outcomes.ok or !$fail_plan_on_errors { return $outcomes }
  $details = { 'action' => 'plan/reboot', 'result_set' => $outcomes, 'failed_targets' => $missing }
  fail_plan("not back from the reboot: ${outcomes.error_set.names.join(', ')}", 'bolt/reboot-failed', $details)
}
