# @summary Names the operating system of each target that answers.
# @param targets The targets to ask.
plan facts::info(TargetSpec $targets) {
  $answers = run_task('facts', $targets, '_catch_errors' => true).ok_set
  return $answers.map |$answer| {
    $os = $answer['os']
    sprintf('%s: %s %s (%s)', $answer.target.name, $os['name'], $os['release']['full'], $os['family'])
  }
}
