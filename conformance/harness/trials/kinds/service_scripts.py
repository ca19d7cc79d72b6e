"""`service` without systemd: init scripts, the manifest's own commands, and the process table."""

from ..trial import Dice, Kind, Trial
from ._services import own_command, with_refresh

SCRIPT = """#!/bin/sh
### BEGIN INIT INFO
# Provides: NAME
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
[ "$1" = status ] && exec test -e FOLDER/up
echo "$0 $1" >>FOLDER/log
case $1 in start) touch FOLDER/up ;; stop) rm FOLDER/up ;; esac
"""


def make(dice: Dice) -> Trial:
    name = dice.name
    folder = dice.folder
    script = SCRIPT.replace("NAME", name).replace("FOLDER", folder)
    places = (f"/etc/init.d/{name}",) * 5 + (f"/etc/init.d/{name}.sh", f"{folder}/{name}")
    setup = "touch up\n" if dice.chance(0.5) else ""
    if place := dice.maybe(0.9, *places):
        setup += f"cat >{place} <<'END'\n{script}END\nchmod 755 {place}\n"
    is_enabled = place == places[0] and dice.chance(0.3)
    if is_enabled:
        setup += f"update-rc.d {name} defaults\n"
    provider = dice.maybe(0.5, "debian", "base", "base", "init")
    own = 0.8 if provider == "base" else 0.15
    enable = dice.maybe(0.5, True, True, "true", False, "false") or dice.maybe(0.02, "mask")
    attributes = {
        "provider": provider,
        "enable": False if enable is None and dice.chance(0.2) else enable,
        "path": dice.maybe(0.2, folder, [folder, "/etc/init.d"], f"/nowhere:{folder}"),
        "hasstatus": dice.maybe(0.2, True, False, "false"),
        "pattern": dice.maybe(0.8, f"daemon-of-{name}$") or f"^no {name}",
        "binary": dice.maybe(0.2, f"touch {folder}/up"),
        "start": dice.maybe(own, own_command(dice, "start", f"touch {folder}/up")),
        "stop": dice.maybe(own, own_command(dice, "stop", f"rm {folder}/up")),
        "restart": dice.maybe(0.2, own_command(dice, "restart", "true"), False),
        "status": dice.maybe(own, f"test -e {folder}/up", ["test", "-e", f"{folder}/up"], ""),
    }
    disables = is_enabled and attributes["enable"] in (False, "false")
    return Trial(
        with_refresh(dice, name, attributes),
        setup,
        observe=f"ls /etc/rc?.d/???{name}",
        listed="`debian` disables with `update-rc.d disable`" if disables else "",
    )


KIND = Kind(make, cost=3)
