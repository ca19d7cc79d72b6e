# Applying through modules' own Ruby types, as with a release that has no native twin.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

export BUNRAKU_NO_NATIVE=1
mkdir modules made
ln -s "$LAB_MODULES"/{stdlib,concat,inifile} modules/
puppet apply --modulepath modules "$BENCH/manifests/plugins.pp" >/dev/null 2>&1

was_done() {
  echo >made/joined7
  changes_something "$1"
}

race plugins 20 "puppet apply --modulepath /case/modules --detailed-exitcodes $BENCH/manifests/plugins.pp"
