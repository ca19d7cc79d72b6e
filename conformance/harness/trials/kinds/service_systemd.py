"""`service` under a running systemd, with units in every state."""

from ..trial import Dice, Kind, Trial, resource
from ._services import own_command, with_refresh

WANTED = "[Install]\nWantedBy=multi-user.target\n"
INSTALL_SECTIONS = (WANTED, WANTED, WANTED, WANTED, "", "[Install]\nAlso=cron.service\n")
CHANGES = ("enable", "enable", "enable --runtime", "mask", "mask --runtime")


def unit(dice: Dice, edition: str, install: str) -> str:
    start = f"/bin/sh -c 'echo start {edition} >>{dice.folder}/log'"
    return (
        f"[Service]\nType=oneshot\nRemainAfterExit=yes\n"
        f"ExecStart={'/bin/false' if dice.chance(0.05) else start}\n"
        f"ExecStop=/bin/sh -c 'echo stop >>{dice.folder}/log'\n{install}"
    )


def make(dice: Dice) -> Trial:
    is_template = dice.chance(0.1)
    name = f"{dice.name}@one" if is_template else dice.name
    file = f"{dice.name}{'@' if is_template else ''}.service"
    install = dice.one_of(*INSTALL_SECTIONS)
    setup = ""
    if dice.chance(0.9):
        setup = f"cat >/usr/lib/systemd/system/{file} <<'END'\n{unit(dice, 'old', install)}END\n"
        if dice.chance(0.5):
            setup += f"systemctl start {name}\n"
        if change := dice.maybe(0.5, *CHANGES):
            setup += f"systemctl --no-reload {change} {name}\n"
    attributes = {
        "name": dice.maybe(0.2, f"{name}.service"),
        "enable": dice.maybe(0.7, True, True, False, False, "true", "false", "mask"),
        "provider": dice.maybe(0.1, "systemd", "systemd", "debian", "init"),
        "hasstatus": dice.maybe(0.1, True, False),
        "start": dice.maybe(0.1, own_command(dice, "start", f"systemctl start {name}")),
        "stop": dice.maybe(0.1, own_command(dice, "stop", f"systemctl stop {name}")),
        "restart": dice.maybe(0.2, own_command(dice, "restart", "true")),
        "status": dice.maybe(0.1, f"systemctl is-active {name}", "/bin/true", "/no/such/program"),
    }
    manifest = with_refresh(dice, name, attributes)
    if dice.chance(0.15):
        path = f"/usr/lib/systemd/system/{file}"
        manifest += resource("file", path, {"content": unit(dice, "new", install)})
        manifest += f"File['{path}'] ~> Service['{name}']\n"
    return Trial(manifest, setup, f"show_units {name}")


KIND = Kind(make, boot=True, cost=7)
