#!/usr/bin/env bash
# Builds release binaries that run on glibc 2.28 and later, and all packages of each, in target/packages.
#
#   packaging/build-release.sh [MACHINE]...     x86_64, aarch64 or both; by default this machine's
#
# It needs Python's venv, dpkg and rpmbuild. Zig, which links against the old glibc, goes into the user's cache folder.
set -euo pipefail
cd "$(dirname "$0")/.."
glibc=2.28
tools=${XDG_CACHE_HOME:-$HOME/.cache}/bunraku-release
target=${CARGO_TARGET_DIR:-target}
packages=$target/packages
native=$(uname -m)

for tool in dpkg-deb rpmbuild; do
  command -v $tool >/dev/null || { echo "$tool is missing: install the packages dpkg and rpm" >&2; exit 1; }
done
[[ -x $tools/zig/bin/pip ]] || python3 -m venv "$tools/zig"
"$tools/zig/bin/pip" install -q --disable-pip-version-check ziglang==0.17.1 cargo-zigbuild==0.24.1
PATH=$tools/zig/bin:$PATH

# Without rustup's standard library for the machine, conda-forge's Rust builds one from its source.
build() (
  triple=$1-unknown-linux-gnu flags=()
  if [[ ! -d $(rustc --print sysroot)/lib/rustlib/$triple ]] && ! rustup target add "$triple"; then
    read -r _ rust _ < <(rustc --version)
    [[ -d $tools/rust-$rust ]] || micromamba create -q -y -p "$tools/rust-$rust" -c conda-forge "rust=$rust" "rust-src=$rust"
    export PATH=$tools/rust-$rust/bin:$PATH RUSTC_BOOTSTRAP=1
    flags=(-Zbuild-std)
  fi
  cargo zigbuild --release --locked --target "$triple.$glibc" "${flags[@]}"
  install -D "$target/$triple/release/bunraku" "$packages/bunraku-$1"
  newest=$(grep -aoE 'GLIBC_[0-9]+\.[0-9]+' "$packages/bunraku-$1" | sort -uV | tail -1)
  [[ $(printf '%s\n' "${newest#GLIBC_}" $glibc | sort -V | tail -1) == "$glibc" ]] ||
    { echo "the binary for $1 needs $newest" >&2; exit 1; }
  echo "$packages/bunraku-$1 needs $newest"
)

# The native one writes every package's manual pages.
build "$native"
export NATIVE_BINARY=$packages/bunraku-$native
for machine in "${@:-$native}"; do
  [[ $machine == "$native" ]] || build "$machine"
  for kind in deb rpm; do
    packaging/build-$kind.sh "$packages/bunraku-$machine" "$packages"
    packaging/build-$kind.sh --links "$packages/bunraku-$machine" "$packages"
  done
done
