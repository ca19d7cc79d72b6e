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

# pose_as rocky|sles: makes the facts those of another distribution.
pose_as() {
  rm /etc/os-release
  if [[ $1 == rocky ]]; then
    printf '%s\n' 'NAME="Rocky Linux"' ID=rocky 'ID_LIKE="rhel centos fedora"' VERSION_ID=9.5 >/etc/os-release
    echo 'Rocky Linux release 9.5 (Blue Onyx)' >/etc/redhat-release
  else
    printf '%s\n' NAME=SLES ID=sles ID_LIKE=suse VERSION_ID=15.6 >/etc/os-release
  fi
}

# make_rpms VERSION: builds /srv/rpms/NAME-VERSION-1.noarch.rpm for each line "NAME [SPEC-LINE[;SPEC-LINE]...]"
# of stdin. Each holds the file /usr/share/NAME-VERSION. Needs the image rpm.
make_rpms() {
  local name more names=() spec
  spec=$(mktemp)
  {
    printf '%s\n' 'Name: all' "Version: $1" 'Release: 1' 'Summary: x' 'License: none' 'BuildArch: noarch' \
      'AutoReqProv: no' %description
    while read -r name more; do
      names+=("$name")
      printf '%s\n' "%package -n $name" 'Summary: x' "${more//;/$'\n'}" "%description -n $name" \
        "%files -n $name" "/usr/share/$name-$1"
    done
    printf '%s\n' %install 'mkdir -p %{buildroot}/usr/share' 'cd %{buildroot}/usr/share' "touch ${names[*]/%/-$1}"
  } >"$spec"
  rpmbuild --quiet -bb -D '_rpmdir /srv/rpms' -D '_build_name_fmt %%{NAME}-%%{VERSION}-1.noarch.rpm' \
    -D '__os_install_post %{nil}' "$spec" >&2
}

# publish_rpms: makes /srv/rpms the only repository that dnf and zypper know.
publish_rpms() {
  mkdir -p /etc/rpm /etc/dnf/vars /etc/yum.repos.d /etc/zypp/repos.d
  echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros.dbpath
  echo 9 >/etc/dnf/vars/releasever
  rpm --initdb
  createrepo_c --quiet /srv/rpms >&2
  printf '%s\n' '[local]' name=local baseurl=file:///srv/rpms gpgcheck=0 |
    tee /etc/yum.repos.d/local.repo >/etc/zypp/repos.d/local.repo
}
