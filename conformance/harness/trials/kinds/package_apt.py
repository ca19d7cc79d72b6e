"""`package` with apt and dpkg. A trial's package has three versions, a library and a user."""

from ..trial import Dice, Kind, Trial, resource

PREPARE = r"""
for folder in /t/*; do
  name=t${folder#/t/}
  for version in 1.0-1 1.5-1 2.0-1; do
    make_deb $name $version "Provides: $name-virtual" "Recommends: $name-lib"
  done
  make_deb $name-lib 1
  make_deb $name-user 1 "Depends: $name"
done 2>/dev/null
publish_debs
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/quick
"""
VERSIONS = ("1.0-1", "1.5-1", "2.0-1")
STATES = ("present", "installed", "absent", "purged", "latest")
REQUIREMENTS = (
    *VERSIONS,
    *(">=1.0 <2.0", ">1.0-1", "<=1.5-1", "<1.5", ">= 1.0", "=1.5-1", ">3", "1.5", "9"),
    *(["1.0-1", "2.0-1"], ["absent", "1.5-1"], ["latest", "1.0-1"], ["present", "absent"]),
)
OPTIONS: tuple[object, ...] = (
    "--no-install-recommends",
    ["--no-install-recommends", {"-o": "Dpkg::Use-Pty=0"}],
    ["-o", "APT::Install-Recommends=0"],
    ["-o APT::Install-Recommends=0"],
    ["--mark-auto"],
    [],
)


def starting_state(dice: Dice) -> list[str]:
    name = dice.name
    if dice.chance(0.3):
        return []
    deb = f"/srv/repo/{name}_{dice.one_of(*VERSIONS)}.deb"
    if dice.chance(0.1):
        return [f"dpkg --unpack {deb}"]
    afterwards = (
        f"dpkg -r {name}",
        f"echo edited >/etc/{name}.conf",
        f"echo {name} hold | dpkg --set-selections",
        f"apt-mark auto {name}",
        f"dpkg -i /srv/repo/{name}-user_1.deb",
    )
    return [f"dpkg -i {deb}", dice.maybe(0.7, *afterwards) or ""]


def make(dice: Dice) -> Trial:
    name = dice.name
    setup = "\n".join(starting_state(dice))
    is_dpkg = dice.chance(0.2)
    ensure = dice.maybe(0.9, *STATES) if is_dpkg or dice.chance(0.6) else dice.one_of(*REQUIREMENTS)
    source = dice.maybe(0.9 if is_dpkg else 0.1, *(f"/srv/repo/{name}_{v}.deb" for v in VERSIONS))
    is_virtual = ensure in ("present", "absent") and not source and dice.chance(0.2)
    attributes = {
        "name": f"{name}-virtual" if is_virtual else None,
        "ensure": ensure,
        "provider": "dpkg" if is_dpkg else dice.maybe(0.2, "apt"),
        "source": None if ensure == "latest" and not is_dpkg else source,
        "mark": dice.maybe(0.03 if ensure in ("absent", "purged") else 0.25, "hold", "none"),
        "configfiles": dice.maybe(0.3, "keep", "replace"),
        "install_options": dice.maybe(0.25, *OPTIONS),
        "uninstall_options": dice.maybe(0.1, "--no-such-option"),
        "allow_virtual": dice.one_of(True, "yes") if is_virtual else dice.flag(0.1),
        "allowcdrom": dice.maybe(0.05, True, "false"),
        "reinstall_on_refresh": dice.maybe(0.05, True, "false"),
    }
    manifest = resource("package", name, attributes)
    if dice.chance(0.3):
        other = f"{name}-{dice.one_of('lib', 'user')}"
        manifest += resource("package", other, {"ensure": dice.one_of("present", "absent")})
    observe = rf"""
        dpkg-query -W -f '${{Package}} ${{Status}} ${{Version}}\n' {name} '{name}-*' |
          grep -v 'not-installed'
        grep -xEA2 'Package: {name}(-.*)?' /var/lib/apt/extended_states |
          grep -B2 'Installed: 1' | grep Package | sort
        cat /etc/{name}.conf
    """
    may_fail = attributes["source"] or is_dpkg or ensure in REQUIREMENTS or "-o A" in manifest
    listed = ""
    if is_virtual and ("hold" in setup or attributes["mark"]):
        listed = "It can be held"
    elif "hold" in setup and may_fail:
        listed = "A hold survives an install that fails"
    elif isinstance(ensure, list) and ensure[0] == "latest" and source:
        listed = "`latest` may have a `source`"
    return Trial(manifest, setup, observe, listed)


KIND = Kind(make, PREPARE, cost=8)
