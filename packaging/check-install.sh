#!/usr/bin/env bash
# Installs the last commit as users do, from git and from packaged crates, and runs the example with each binary.
# It makes two debug builds, so it takes some minutes.
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target/install} BUNRAKU_NO_CLOUD_FACTS=1
git clone --quiet "$repository" "$scratch/clone"
cp -r "$scratch/clone/examples" "$scratch/examples"
cd "$scratch"

try() {
  [[ $(ls "$1/bin") == bunraku ]]
  (cd / && BUNRAKU=$scratch/$1/bin/bunraku "$scratch/examples/run") >"$1.log"
  grep -q 'nothing changed' "$1.log"
  echo "$1: the example ran"
}

cargo install --quiet --locked --debug --root from-git --git "file://$scratch/clone"

# The patches stand in for a registry that has our crates.
(cd clone && cargo package --quiet --locked --workspace --no-verify --target-dir "$scratch/packaged")
rm -rf clone
mkdir crates
for crate in packaged/package/*.crate; do tar -xzf "$crate" -C crates; done
patches=()
for folder in "$scratch"/crates/bunraku-[a-z]*; do
  name=${folder##*/}
  patches+=(--config "patch.crates-io.${name%-*}.path='$folder'")
done
cargo install --quiet --locked --debug --root from-crates "${patches[@]}" --path crates/bunraku-[0-9]*
rm -rf crates

try from-git
try from-crates
