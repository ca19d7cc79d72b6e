# What both packages hold. build-deb.sh and build-rpm.sh source this with their own arguments.
#
# It leaves the files in $root, and sets $version, $machine, $folder, $links and $provides.
# shellcheck shell=bash disable=SC2034
umask 022
packaging=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
links=() provides=()
if [[ ${1:-} == --links ]]; then
  links=(puppet facter puppetserver bolt)
  provides=(facter openfact openvox-agent openvox-server openvoxdb-termini puppet puppet-agent
    puppet-terminus-puppetdb puppetdb-termini puppetserver)
  shift
fi
[[ -x ${1:-} ]] || { echo "usage: $0 [--links] BINARY [FOLDER]" >&2; exit 1; }
binary=$(realpath "$1") folder=${2:-.}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root
share=$root/usr/share units=$root/usr/lib/systemd/system
mkdir -p "$root" "$folder"

# This machine's puppet.conf has no say in the package.
bunraku() { "${NATIVE_BINARY:-$binary}" "$@" --confdir "$scratch/none"; }
read -r _ version _ < <(bunraku --version)
puppet_version=$(bunraku --version | sed 's/.*Puppet \(.*\))/\1/')
case $(od -An -tu1 -j18 -N1 "$binary" | xargs) in
  62) machine=x86_64 ;;
  183) machine=aarch64 ;;
  *) machine=$(uname -m) ;;
esac

install -D "$binary" "$root/usr/bin/bunraku"
install -D -t "$root/usr/libexec/bunraku" "$packaging/start-server"
install -Dm644 -t "$units" "$packaging"/*.service
install -Dm644 -t "$share/doc/bunraku" "$packaging/../README.md"
cp -r "$packaging/../docs" "$share/doc/bunraku/"
install -m644 "$packaging/../LICENSE" "$share/doc/bunraku/copyright"
bunraku manpages "$share/man/man1"
gzip -9n "$share"/man/man1/*

zsh_folder=$share/zsh/${ZSH_COMPLETIONS:?}
mkdir -p "$share"/{bash-completion/completions,fish/vendor_completions.d} "$zsh_folder"
for name in bunraku "${links[@]}"; do
  link=()
  if [[ $name != bunraku ]]; then
    link=(--for "$name")
    ln -s bunraku "$root/usr/bin/$name"
    page=bunraku-$name.1.gz
    [[ $name != puppet ]] || page=bunraku.1.gz
    ln -s "$page" "$share/man/man1/$name.1.gz"
  fi
  bunraku completions bash "${link[@]}" >"$share/bash-completion/completions/$name"
  bunraku completions zsh "${link[@]}" >"$zsh_folder/_$name"
  bunraku completions fish "${link[@]}" >"$share/fish/vendor_completions.d/$name.fish"
done

if ((${#links[@]})); then
  opt=$root/opt/puppetlabs
  mkdir -p "$opt"/{bin,puppet/bin}
  for name in "${links[@]}"; do ln -s /usr/bin/bunraku "$opt/bin/$name"; done
  for name in puppet facter; do ln -s /usr/bin/bunraku "$opt/puppet/bin/$name"; done
  for name in ruby gem; do ln -s "/usr/bin/$name" "$opt/puppet/bin/$name"; done
  # Puppet's names are the units' own, since systemd never calls an alias enabled.
  for pair in agent:puppet server:puppetserver; do
    mv "$units/bunraku-${pair%:*}.service" "$units/${pair#*:}.service"
    ln -s "${pair#*:}.service" "$units/bunraku-${pair%:*}.service"
  done
  # Monitors look for a process `puppet agent`.
  sed -i 's|/usr/bin/bunraku agent|/usr/bin/puppet agent|' "$units/puppet.service"
  install -D -t "$root/usr/libexec/bunraku" "$packaging/take-over"
  install -d "$share/bunraku"
  echo "$puppet_version" >"$share/bunraku/stands-in"
fi
