# Programs and servers that stand in for real ones. They note each call, and keep their state in tables.

FAKE_CALLS=/tmp/calls
FAKE_STATE=/tmp/state

# put TABLE KEY [TEXT], drop TABLE KEY, get TABLE KEY, keys TABLE, rows TABLE: a table's entries. `get` fails
# without one. A key may hold slashes.
put() { (umask 0 && mkdir -p "$FAKE_STATE/$1" && echo "${3-$2}" >"$FAKE_STATE/$1/${2//\//|}"); }
drop() { rm "$FAKE_STATE/$1/${2//\//|}"; }
get() { cat "$FAKE_STATE/$1/${2//\//|}" 2>/dev/null; }
keys() { find "$FAKE_STATE/$1" -type f -printf '%f\n' 2>/dev/null | sort | tr '|' /; }
rows() { cat "$FAKE_STATE/$1"/* 2>/dev/null || true; }

# fake PROGRAM...: makes each, by its name or its path. Stdin holds the branches of a `case` on the program's name and
# its arguments, in which $last is the last of them. A call that fits no branch succeeds.
fake() {
  local branches path
  branches=$(cat)
  [[ -e $FAKE_CALLS ]] || install -m 666 /dev/null "$FAKE_CALLS"
  for path; do
    [[ $path == /* ]] || path=/usr/local/bin/$path
    rm -f "$path"
    install -D -m 755 /dev/stdin "$path" <<END
#!/bin/bash
FAKE_STATE=$FAKE_STATE PATH=$PATH last=\${!#}
$(declare -f put drop get keys rows)
echo "\${0##*/} as \$UID:" "\${@@Q}" >>$FAKE_CALLS
case "\${0##*/} \$*" in
$branches
esac
END
  done
}

# fake_api PORT: serves HTTP on the loopback interface. Stdin holds the branches of a fake program that is called as
# `api METHOD PATH BODY CREDENTIALS`. Its output is the answer. Status 0 stands for 200, 1 for 404 and others for 500.
fake_api() {
  fake api
  read -r _ < <(python3 "$CONFORMANCE/lib/fake_api.py" "$1")
}

# calls: the calls of fake programs so far, in order, without the random names of temporary files. It forgets them.
calls() {
  [[ -e $FAKE_CALLS ]] || return 0
  sed -E 's/[0-9]{8}-[0-9]+-[0-9a-z]+/RANDOM/g; s/^/  ran /' "$FAKE_CALLS"
  : >"$FAKE_CALLS"
}
