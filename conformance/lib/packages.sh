# Builds and publishes small Debian packages, for the scenarios of the package type.

# make_deb NAME VERSION [CONTROL-LINE]...: builds /srv/repo/NAME_VERSION.deb, without an epoch in the
# file's name. It holds the conffile /etc/NAME.conf, and whatever the case has under debs/NAME/.
make_deb() {
  local name=$1 version=$2 root
  shift 2
  root=$(mktemp -d)
  mkdir -p "$root/DEBIAN" "$root/etc" /srv/repo
  echo "shipped with $version" >"$root/etc/$name.conf"
  echo "/etc/$name.conf" >"$root/DEBIAN/conffiles"
  printf '%s\n' "Package: $name" "Version: $version" 'Architecture: all' 'Maintainer: Nobody <nobody@example.test>' \
    "$@" 'Description: a package to test with' >"$root/DEBIAN/control"
  [[ ! -d /case/debs/$name ]] || cp -r "/case/debs/$name/." "$root"
  chmod 755 "$root"
  find "$root" -type f \( -path '*bin/*' -o -name 'postinst' -o -name 'prerm' \) -exec chmod 755 {} +
  dpkg-deb -Znone --build "$root" "/srv/repo/${name}_${version#*:}.deb" >&2
}

# publish_debs: makes /srv/repo the only source that apt knows.
publish_debs() {
  (cd /srv/repo && apt-ftparchive packages . >Packages)
  echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
  apt-get -qq update >&2
}

# show_packages NAME...: selection, state and version of each package.
show_packages() {
  local name state
  for name; do
    state=$(dpkg-query -W -f '${db:Status-Want} ${db:Status-Status} ${Version}' "$name" 2>/dev/null)
    [[ -n $state && $state != *not-installed* ]] || state='not installed'
    echo "  $name: $state"
  done
}
