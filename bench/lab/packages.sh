# Installing 30 small packages from a local repository, three times in each way.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

names=(bench-{01..30})
for name in "${names[@]}"; do
  mkdir -p "$name"/{DEBIAN,usr/share/bench} /srv/repo
  echo "$name" >"$name/usr/share/bench/$name"
  printf '%s\n' "Package: $name" 'Version: 1' 'Architecture: all' 'Maintainer: Bunraku' 'Description: to measure with' \
    >"$name/DEBIAN/control"
  dpkg-deb --build "$name" "/srv/repo/$name.deb" >/dev/null
  echo "package { '$name': }" >>site.pp
done
publish_debs 2>log

# install_with COMMAND...
install_with() {
  local installed TIMEFORMAT="$*: %R s, of which CPU %U + %S"
  for _ in 1 2 3; do
    time "$@" site.pp >log 2>&1
    installed=(/usr/share/bench/*)
    ((${#installed[@]} == ${#names[@]})) || give_up "the work was not done: $(tail -3 log)"
    dpkg --purge "${names[@]}" >/dev/null
  done
}

install_with puppet apply
install_with bunraku apply --no-batch_packages
install_with bunraku apply
