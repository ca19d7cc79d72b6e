# shellcheck shell=bash
# For a task in bash, which sources this file. Each parameter becomes a variable of its own name. What the task prints
# is held back, and shown if it fails. Its result is what it gives to `task-output`.

for _task_name in "${!PT_@}"; do
  printf -v "${_task_name#PT_}" %s "${!_task_name}"
done
_task_keys=()
_task_values=()
_task_message=
_task_shows_output=false
_task_log=$(mktemp)

# Turns its input into the inside of a JSON string.
task-json-escape() {
  local text code control
  IFS= read -r -d '' text || true
  text=${text//\\/\\\\}
  text=${text//\"/\\\"}
  for code in {1..31}; do
    printf -v control %b "\\0$(printf %o "$code")"
    if [[ $text == *"$control"* ]]; then text=${text//"$control"/$(printf '\\u%04x' "$code")}; fi
  done
  printf %s "$text"
}

# task-output-json KEY JSON
task-output-json() {
  local place=0
  while ((place < ${#_task_keys[@]})) && [[ ${_task_keys[place]} != "$1" ]]; do place=$((place + 1)); done
  _task_keys[place]=$1
  _task_values[place]=$2
}

# task-output KEY TEXT
task-output() {
  task-output-json "$1" "\"$(printf %s "${2-}" | task-json-escape)\""
}

# Shows what the task prints even if it succeeds.
task-verbose-output() {
  _task_shows_output=${1:-true}
}

# task-exit [STATUS]: prints the result. It also runs when the script ends by itself.
task-exit() {
  local status=${1:-$?} place separator=
  trap - EXIT
  if [[ $status != 0 || $_task_shows_output == true ]]; then
    task-output _output "$(cat "$_task_log" && printf %s "$_task_message")"
  elif [[ -n $_task_message ]]; then
    task-output _output "$_task_message"
  fi
  exec >&6 2>&7
  rm -f "$_task_log"
  printf '{'
  for ((place = 0; place < ${#_task_keys[@]}; place++)); do
    printf '%s"%s": %s' "$separator" "$(printf %s "${_task_keys[place]}" | task-json-escape)" "${_task_values[place]}"
    separator=', '
  done
  echo '}'
  exit "$status"
}

# task-succeed [MESSAGE]
task-succeed() {
  _task_message=${1-}
  task-output status success
  task-exit 0
}

# task-fail [MESSAGE] [STATUS]
task-fail() {
  _task_message=${1-}
  task-output status error
  task-exit "${2:-1}"
}

# Older names, which published tasks still call.
success() { task-succeed "$@"; }
fail() { task-fail "$@"; }

trap task-exit EXIT
exec 6>&1 7>&2 >>"$_task_log" 2>&1
