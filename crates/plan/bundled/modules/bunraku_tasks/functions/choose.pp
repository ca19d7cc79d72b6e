# @summary The one action among a task, a command and a script: the function that runs it, and its name.
function bunraku_tasks::choose(String $plan, Hash $actions) >> Tuple[String, String] {
  $given = $actions.filter |$kind, $name| { $name =~ NotUndef }
  unless $given.length == 1 {
    fail_plan("give exactly one of 'task', 'command' and 'script'", "${plan}/invalid-params")
  }
  ["run_${given.keys[0]}", $given.values[0]]
}
