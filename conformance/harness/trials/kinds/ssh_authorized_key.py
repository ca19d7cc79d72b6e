"""`ssh_authorized_key`, and a user's `purge_ssh_keys`. The user's home is in the trial's folder."""

from ..trial import Dice, Kind, Trial, resource
from ._accounts import ADD_USER
from ._lines import rarely, table, write

KEYS = ("AAAAone", "AAAAtwo+/==")
OPTIONS = ("no-pty", 'from="192.0.2.1,192.0.2.2"', 'command="echo \\"a b\\""')


def line(dice: Dice, name: str) -> str:
    options = ",".join(dice.some_of(*OPTIONS)) if dice.chance(0.4) else ""
    columns = (options, dice.one_of("ssh-rsa", "ssh-ed25519"), dice.choice(KEYS), name)
    return dice.one_of(" ", " ", "  ").join(filter(None, columns))


def key(dice: Dice, name: str, target: str | None) -> str:
    types = ("ssh-rsa", "rsa", "ed25519", "ecdsa-sk", "ssh-rsa-cert-v01@openssh.com")
    options: tuple[object, ...] = (*OPTIONS, list(OPTIONS), list(OPTIONS[:2]), [])
    attributes = {
        "ensure": dice.maybe(0.6, "present", "present", "absent"),
        "user": dice.name,
        "type": rarely(dice, dice.one_of(*types, ["ed25519", "rsa"]), "rsa1"),
        "key": rarely(dice, dice.one_of(*KEYS, list(KEYS)), "AAAA name", "AAAA\n"),
        "options": rarely(dice, dice.maybe(0.4, *options), "no-pty,no-user-rc", "from=a"),
        "target": target,
        "drop_privileges": dice.maybe(0.1, True, "yes"),
    }
    if dice.chance(0.1):
        return resource("ssh_authorized_key", f"{name} by title", attributes | {"name": name})
    return resource("ssh_authorized_key", name, attributes)


def make(dice: Dice) -> Trial:
    user = dice.name
    names = [f"{user}@example.test", f"{user} at the desk", f"{user}é"]
    home = f"{dice.folder}/home"
    target = dice.maybe(0.3, f"{home}/.ssh/other_keys")
    path = target or f"{home}/.ssh/authorized_keys"
    if dice.chance(0.1):
        # In Puppet, a key without its user or a home also fails the next key of the catalog.
        made = {"uid": 20000 + dice.number, "home": home, "managehome": True}
        return Trial(key(dice, names[0], target) + resource("user", user, made))
    setup = f"add_user {user} {20000 + dice.number} {home}; install -d -o {user} -g {user} home\n"
    if dice.chance(0.85):
        lines = [line(dice, name) for name in dice.some_of(*names, names[0], "", "")]
        setup += f"mkdir -m 700 home/.ssh\n{write(path, table(dice, lines))}chown -R {user}: home\n"
        setup += dice.one_of(
            "",
            f"chmod 600 {path}",
            f"chgrp root {path}",
            f"chown root: {path}",
            f"mv {path} home/linked; ln -s ../linked {path}; chown -h {user} {path}",
            "chown root: home/.ssh; chmod 755 home/.ssh",
        )
    manifest = "".join(key(dice, name, target) for name in names[: dice.one_of(0, 1, 1, 2)])
    if not manifest or dice.chance(0.3):
        relative = path.removeprefix(home)
        files: tuple[object, ...] = (
            True,
            "true",
            False,
            path,
            [f"~{relative}"],
            [f"%h{relative}", "/t/none"],
            [],
        )
        attributes = {
            "purge_ssh_keys": rarely(dice, dice.choice(files), "yes", "keys"),
            "home": dice.maybe(0.5, home),
            "noop": dice.maybe(0.1, True),
        }
        manifest += resource("user", user, attributes)
    return Trial(manifest, setup)


KIND = Kind(make, prepare=ADD_USER)
