# Validating every manifest of Debian's modules.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

mkdir manifests
(cd "$LAB_MODULES" && find . -path '*/manifests/*.pp' -exec cp --parents -t /case/manifests {} +)
echo 'class {' >broken.pp

# The same program must refuse a broken manifest.
was_done() { ! "${1%% *}" parser validate broken.pp; }

race validate 100 "puppet parser validate $(find manifests -name '*.pp' | tr '\n' ' ')"
