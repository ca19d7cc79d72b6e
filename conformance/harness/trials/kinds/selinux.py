"""`selboolean` and `selmodule`, against stand-ins for the policy's tools."""

import struct

from ..trial import Dice, Kind, Trial, resource
from ._files import write

# The state of the switch or module tN is a file in /t/N, so it is compared.
PREPARE = r"""
cat >/usr/sbin/getsebool <<'END'
#!/bin/sh
value=$(cat "/t/${1#t}/value") && echo "$1 --> $value"
END
cat >/usr/sbin/setsebool <<'END'
#!/bin/sh
[ "$1" = -P ] && shift && touch "/t/${1#t}/persistent"
echo "$2" >"/t/${1#t}/value"
END
cat >/usr/sbin/semodule <<'END'
#!/bin/sh
case $1 in
--list) cat /t/*/loaded 2>/dev/null; true ;;
--remove) rm "/t/${2#t}/loaded" ;;
*) [ -f "$2" ] && cd "$(dirname "$2")" && echo "$1" >>calls && echo "t${PWD#/t/} 1.2" >loaded ;;
esac
END
chmod 755 /usr/sbin/getsebool /usr/sbin/setsebool /usr/sbin/semodule
"""


def counted(text: str) -> bytes:
    return struct.pack("<I", len(text)) + text.encode()


def package(name: str) -> bytes:
    """The start of a policy package of version 1.2."""
    header = struct.pack("<5I", 0xF97CFF8F, 1, 1, 16, 0xF97CFF8D) + counted("SE Linux Module")
    return header + struct.pack("<I", 2) + bytes(16) + counted(name) + counted("1.2")


def make(dice: Dice) -> Trial:
    if dice.chance(0.5):
        switch: dict[str, object] = {
            "value": dice.maybe(0.9, "on", "off", True, False, "true", "false", ["on", "off"]),
            "persistent": dice.maybe(0.5, True, False, "true"),
        }
        if dice.chance(0.03):
            switch[dice.one_of("value", "persistent")] = "yes"
        setup = dice.one_of(*["echo on >value", "echo off >value"] * 5, "")
        return Trial(resource("selboolean", dice.name, switch), setup)
    module: dict[str, object] = {
        "ensure": dice.maybe(0.8, "present", "present", "absent"),
        "syncversion": dice.maybe(0.5, True, "true", True, False),
    }
    path = f"{dice.folder}/{dice.name}.pp"
    module |= dice.one_of({"selmoduledir": dice.folder}, {"selmodulepath": path})
    setup = write(path, package(dice.name)) if dice.chance(0.9) else ""
    if version := dice.maybe(0.6, "1.2", "1.1", " "):
        setup += f"echo '{dice.name} {version}' >loaded\n"
    listed = "`syncversion => false` has no effect" if module["syncversion"] is False else ""
    return Trial(resource("selmodule", dice.name, module), setup, listed=listed)


KIND = Kind(make, prepare=PREPARE)
