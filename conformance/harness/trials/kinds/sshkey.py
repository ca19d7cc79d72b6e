"""`sshkey`, in files of the trial's own."""

from ..trial import Dice, Kind, Trial, resource
from ._lines import rarely, spaced, table, write

# Each type of key, with its spellings.
TYPES = {
    "ssh-rsa": ("ssh-rsa", "rsa"),
    "ssh-ed25519": ("ssh-ed25519", "ed25519"),
    "ecdsa-sha2-nistp256": ("ecdsa-sha2-nistp256",),
    "sk-ssh-ed25519@openssh.com": ("sk-ssh-ed25519@openssh.com", "ed25519-sk"),
}
KEYS = ("AAAAone", "AAAAtwo+/==")


def line(dice: Dice, host: str, key_type: str) -> str:
    hosts = ",".join([host, *dice.some_of("alias", "192.0.2.1")])
    return spaced(dice, hosts, key_type, dice.choice(KEYS), dice.one_of("", "", "root@host", " "))


def sshkey(dice: Dice, host: str, key_type: str, path: str, is_alone: bool) -> str:
    spelling = dice.choice(TYPES[key_type])
    aliases: tuple[object, ...] = ("alias", ["alias", "192.0.2.1"], ["192.0.2.1", "alias"], [])
    attributes = {
        "ensure": dice.maybe(0.6, "present", "present", "absent"),
        "key": dice.maybe(0.9 if is_alone else 1, *KEYS, list(KEYS), "AAAAone root@host"),
        "host_aliases": rarely(dice, dice.maybe(0.5, *aliases), "a,b", "a b"),
        "target": path,
    }
    namings: list[tuple[str, dict[str, object]]] = [
        (f"{host}@{spelling}", {}),
        (f"{host} {key_type}", {"name": host, "type": rarely(dice, spelling, "rsa1")}),
    ]
    if is_alone:
        typed: dict[str, object] = {"type": spelling}
        namings += [(host, typed), (host, typed), (host, typed), (host, {})]
    title, naming = dice.choice(namings)
    return resource("sshkey", title, attributes | naming)


def make(dice: Dice) -> Trial:
    host = dice.one_of(f"{dice.name}.example.test", f"[{dice.name}]:2222", f"*.{dice.name}")
    path = f"{dice.folder}/known_hosts"
    types = dice.sample(list(TYPES), 3)
    lines = [line(dice, host, key_type) for key_type in dice.some_of(*types, types[0])]
    lines += dice.some_of(
        line(dice, "other", "ssh-rsa"),
        spaced(dice, "@revoked", host, types[0], KEYS[0]),
        "|1|c2FsdA==|aGFzaA== ssh-rsa AAAAhashed",
    )
    setup = ""
    if dice.chance(0.85):
        setup = write(path, table(dice, lines, dice.one_of(*["\n"] * 7, "\r\n")))
        setup += dice.one_of("", "", "chmod 600 known_hosts; chown bin known_hosts")
    managed = types[: dice.one_of(1, 1, 2)]
    manifest = [sshkey(dice, host, key_type, path, len(managed) == 1) for key_type in managed]
    return Trial("".join(manifest), setup)


KIND = Kind(make)
