# shellcheck shell=sh
# What the bundled tasks share. It is a module of its own, since a project may replace any of theirs.

PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
LC_ALL=C
export PATH LC_ALL

has() { command -v "$1" >/dev/null; }

is_noop() { [ "${PT__noop-}" = true ]; }

# Prints its argument as a JSON string.
json() {
  tab=$(printf '\t')
  printf '"%s"' "$(printf %s "$1" | tr -d '\000-\010\013-\037' |
    sed -e 's/\\/\\\\/g' -e 's/"/\\"/g' -e "s/$tab/\\\\t/g" -e '$!s/$/\\n/' | tr -d '\n')"
}

# succeed KEY VALUE...: ends the task with these strings as its result.
succeed() {
  separator='{'
  while [ $# -ge 2 ]; do
    printf '%s"%s": %s' "$separator" "$1" "$(json "$2")"
    separator=', '
    shift 2
  done
  if is_noop; then printf ', "_noop": true'; fi
  echo '}'
  exit 0
}

# fail MESSAGE
fail() {
  printf '{"status": "failure", "_error": {"msg": %s, "kind": "%s", "details": {}}}\n' \
    "$(json "$1")" "${error_kind:-bash-error}"
  exit 1
}

# Runs a command quietly. If it fails, so does the task, with what it printed.
must() {
  printed=$("$@" 2>&1 </dev/null) || fail "${printed:-$1 failed}"
}

# Refuses a name that a program would take for a flag.
check_name() {
  case $1 in -*) fail "'$1' is not a valid name" ;; esac
}

# Sets $puppet to the target's own Puppet or Bunraku, or else to the Bunraku that runs this task.
find_puppet() {
  for puppet in /opt/puppetlabs/bin/puppet puppet bunraku "${BUNRAKU_PROGRAM-}"; do
    if [ -n "$puppet" ] && has "$puppet"; then return; fi
  done
  fail "$1 needs Puppet or Bunraku on the target: install one, or call apply_prep first"
}

# resource [--noop] TYPE NAME ATTRIBUTE=VALUE...: changes a resource with $puppet. Its exit status does not tell.
resource() {
  must "$puppet" resource --color=false "$@"
  case $printed in Error:* | *"
Error:"*) fail "$printed" ;; esac
}

# attribute NAME: its value in the resource that `resource` has printed.
attribute() {
  printf '%s\n' "$printed" | sed -n "s/^ *$1 *=> \(.*\),\$/\1/p" | tr -d "[]'"
}
