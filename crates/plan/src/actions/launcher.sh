#!/bin/sh
# Starts Bunraku with the C library that lies beside this file, on a target whose own is too old. No variable of the
# environment says so, since the programs that Bunraku runs must keep the target's.

refuse() {
  printf '%s\n' "$@" >&2
  exit 126
}

# Prints the libraries that Bunraku may load while it runs. The sources `files` and `dns` come with the C library.
optional_libraries() {
  echo libselinux.so.1 libaugeas.so.0
  [ -e /etc/nsswitch.conf ] || return 0
  sed -n -e 's/#.*//' -e 's/\[[^]]*\]/ /g' -E \
    -e 's/^[[:space:]]*((passwd|group)(_compat)?|initgroups|hosts)[[:space:]]*://p' /etc/nsswitch.conf |
    tr -s '[:space:]' '\n' | sed -e '/^$/d' -e '/^files$/d' -e '/^dns$/d' -e 's/.*/libnss_&.so.2/'
}

# Prints those of them that the target's own loader finds.
installed_libraries() {
  for name in $(optional_libraries); do
    case $(LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=$name /bin/sh -c : 2>/dev/null) in
      *"$name => /"*) printf '%s ' "$name" ;;
    esac
  done
}

# glibc passes over a source of users that does not load, so that they would seem not to exist.
check_libraries() {
  misfit="a library of the target does not work with the C library that was sent:"
  wanted=$(installed_libraries)
  loaded=$(LD_TRACE_LOADED_OBJECTS=1 LD_BIND_NOW=1 LD_WARN=1 LD_PRELOAD=$wanted \
    "$1/bunraku-loader" --library-path "$1" "$1/../bunraku" 2>&1) || refuse "$loaded"
  # Only the line of a library that was found ends with its address.
  faults=$(printf '%s\n' "$loaded" | grep -v '(0x[0-9a-f]*)$')
  [ -z "$faults" ] || refuse "$misfit" "$faults"
  printf '%s\n' "$loaded" | sed -n 's/^.* => \(\/.*\) (0x[0-9a-f]*)$/\1/p' | while IFS= read -r file; do
    case $file in "$1"/*) continue ;; esac
    if grep -q GLIBC_PRIVATE "$file"; then refuse "$misfit" "$file uses the insides of the target's own glibc"; fi
  done
}

case $0 in
  *[:\;\$]*) refuse "the loader cannot use a folder with ':', ';' or '\$' in its path: $0" ;;
esac
# Not every glibc checks this by itself.
case $(uname -r) in
  [012].* | 3.[01] | 3.[01][!0-9]*) refuse "Linux $(uname -r) is too old: Bunraku needs 3.2" ;;
esac
(check_libraries "${0%/*}") </dev/null || exit
exec "${0%/*}/bunraku-loader" --library-path "${0%/*}" "${0%/*}/../bunraku" "$@"
