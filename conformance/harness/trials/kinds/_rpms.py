"""What the kinds for dnf and zypper share. Of `NAME-kernel`, several versions can be installed."""

from ..trial import Dice, Trial, resource

PREPARE = r"""
for version in 1.0 1.5 2.0; do
  for folder in /t/*; do
    name=t${folder#/t/}
    echo "$name Provides: $name-virtual"
    echo "$name-epoch Epoch: 2"
    echo "$name-kernel Provides: installonlypkg(kernel)"
    [[ $version != 1.0 ]] || echo "$name-user Requires: $name"
  done | make_rpms $version
done
publish_rpms
"""
VERSIONS = ("1.0", "1.5", "2.0")
STATES = ("present", "installed", "absent", "latest")
REQUIREMENTS = (
    *VERSIONS,
    *("1.5-1", "2.0-1", "1.5-2", "9", ">=1.0 <2.0", ">1.0", "<=1.5", "<=1.5-1", ">3"),
    ["1.0", "2.0-1"],
)


def rpm_file(name: str, version: str) -> str:
    return f"/srv/rpms/{name}-{version}-1.noarch.rpm"


def make_trial(dice: Dice, manager: str) -> Trial:
    name = dice.name + dice.one_of("", "", "", "-epoch", "-kernel")
    is_kernel = name.endswith("-kernel")
    installed = dice.sample(VERSIONS, dice.one_of(0, 1, 1, 2 if is_kernel else 1))
    files = [rpm_file(name, version) for version in installed]
    if installed and name == dice.name and dice.chance(0.3):
        files.append(rpm_file(f"{name}-user", "1.0"))
    is_rpm = dice.chance(0.2)
    states = (*STATES, "purged") if manager == "dnf" and not is_rpm else STATES
    ensure = dice.maybe(0.9, *states) if dice.chance(0.55) else dice.one_of(*REQUIREMENTS)
    spellings = [f"{name}.noarch"]
    if ensure in ("present", "absent"):
        spellings += [f"{name}-1.5", f"{name}-1.5-1.noarch", f"{dice.name}-virtual"]
    attributes = {
        "name": dice.maybe(0.25, *spellings),
        "ensure": ensure,
        "provider": "rpm" if is_rpm else dice.maybe(0.2, manager),
        "source": dice.maybe(0.9 if is_rpm else 0.1, *(rpm_file(name, v) for v in VERSIONS)),
        "install_only": dice.flag(0.7 if is_kernel else 0.1),
        "allow_virtual": dice.flag(0.2),
        "install_options": dice.maybe(0.1, "--quiet", [], [{"--enablerepo": "local"}]),
        "uninstall_options": dice.maybe(0.2, "--nodeps", ["--nodeps"]),
        "mark": dice.maybe(0.05, "hold"),
    }
    is_install_only = attributes["install_only"] in (True, "true", "yes")
    expects_several = is_install_only and (is_rpm or manager == "dnf")
    listed = ""
    if ensure == "absent" and expects_several and attributes["name"] == f"{name}.noarch":
        listed = "a name that ends in an architecture can be removed"
    elif ensure in REQUIREMENTS and installed and is_kernel and not expects_several:
        listed = "A version is in sync if it is among several that are installed"
    elif ensure in REQUIREMENTS and installed and manager == "zypper" and not is_rpm:
        listed = "zypper downgrades"
    return Trial(
        resource("package", name, attributes),
        setup=f"rpm -i {' '.join(files)}" if files else "",
        observe=f"ls /usr/share | grep '^{dice.name}-'",
        listed=listed,
    )
