"""`host`, in files of the trial's own."""

from ..trial import Code, Dice, Kind, Trial, resource
from ._lines import rarely, spaced, table, write

ADDRESSES = ("192.0.2.1", "192.0.2.2", "192.000.002.015", "2001:db8::1", "::1", "fe80::1%eth0")


def line(dice: Dice, name: str) -> str:
    aliases = spaced(dice, *dice.some_of("www", "mail.example.test"))
    comment = dice.one_of("", "", "# why", "#why", "#  two  words", "#")
    entry = spaced(dice, dice.choice(ADDRESSES), name, aliases, comment)
    return dice.one_of(*[""] * 9, "  ") + entry + dice.one_of("", "", "", " ", "\t")


def host(dice: Dice, name: str, target: str, is_alone: bool) -> str:
    addresses = (*ADDRESSES, list(ADDRESSES[:2]), Code("Sensitive('192.0.2.2')"))
    aliases: tuple[object, ...] = ("www", ["www", "mail.example.test"], ["mail.example.test"], [])
    # In Puppet, an entry that can't be written fails all later ones of its file.
    ip = dice.maybe(0.9 if is_alone else 1, *addresses)
    attributes = {
        "ensure": rarely(dice, dice.maybe(0.6, "present", "present", "absent"), True, "gone"),
        "ip": rarely(dice, ip, "192.0.2.256", "name", 1, ""),
        "host_aliases": rarely(dice, dice.maybe(0.5, *aliases), "a b", "", 7),
        "comment": rarely(dice, dice.maybe(0.4, "why", "", "two  words", "é # x", ["x", "why"]), 7),
        "target": target,
    }
    if dice.chance(0.1):
        return resource("host", f"{name} by title", attributes | {"name": name})
    return resource("host", name, attributes)


def make(dice: Dice) -> Trial:
    names = [f"{dice.name}.example.test", f"{dice.name}_b", f"{dice.name}-c."]
    path = f"{dice.folder}/hosts"
    lines = [line(dice, name) for name in [*dice.some_of(*names, names[0]), "other.example.test"]]
    lines += dice.some_of("nonsense", "192.0.2.9")
    setup = ""
    if dice.chance(0.9):
        setup = write(path, table(dice, lines, dice.one_of(*["\n"] * 7, "\r\n")))
        setup += dice.one_of(
            "", "", "chmod 640 hosts; chown bin:adm hosts", "mv hosts h; ln -s h hosts"
        )
    if dice.chance(0.1):
        # An entry moves to its target from another resource's.
        second = f"{dice.folder}/second"
        targets = dice.sample([path, second], 2)
        lines = [line(dice, names[0]), line(dice, "other.example.test")]
        setup = write(targets[1], table(dice, lines))
        manifest = [
            host(dice, names[i], targets[i], is_alone=False) for i in dice.sample([0, 1], 2)
        ]
        return Trial("".join(manifest), setup)
    if dice.chance(0.03):
        return Trial(host(dice, names[0], f"{dice.folder}/no/hosts", is_alone=True))
    managed = names[: dice.one_of(1, 1, 2, 3)]
    return Trial("".join(host(dice, name, path, len(managed) == 1) for name in managed), setup)


KIND = Kind(make)
