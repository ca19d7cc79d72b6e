"""`augeas`, on a file of shell variables, a hosts file or sshd's configuration."""

from dataclasses import dataclass

from ..trial import Code, Dice, Kind, Trial, literal, resource
from ._lines import rarely, write


@dataclass(frozen=True)
class Sample:
    lens: str
    # Where the lens applies by itself.
    path: str
    content: str
    changes: tuple[str, ...]
    conditions: tuple[str, ...]


VARIABLES = Sample(
    "Shellvars",
    "/etc/default/sample",
    '# why\nA=1\nB="two words" # note\nexport C=10\nEMPTY=\n',
    (
        *("set A 2", "set A 1", "set  A   '3' ignored", "set NEW new", "set A 'open", "set A"),
        *("""set B '"other words"'""", 'set B "\\"it\'s\\""', "set B 'two words'", "set 'A' 5"),
        *("rm A", "remove C/export", "rm NONE", "mv A MOVED", "move C A", "rename A RENAMED"),
        *("touch A/export", "clear C/export", "set ./A/ 7", "set #comment[1] 'a new one'"),
        *("defvar v A\nset $v 8", "defnode v D 4\nset $v 9", "ins I after A\nset I 1", "frob A"),
    ),
    (
        *("get A == 1", "get A ==1", "get A != '1'", "get C > 9", "get C<9", "get C >= 9.5"),
        *("get B =~ two", "get B =~ '^x'", "get NONE == ''", "get B < z", "get C < 1e3"),
        *("match A size == 1", "match NONE size==0", "match * size>2", "match A size != 1"),
        *("values A include 1", "values * not_include 10", "values A == ['1']", "get A = 1"),
        *('values A != ["\\x31"]', "values C/export == ['']", "match NONE == []", "match A ==[a]"),
    ),
)
HOSTS = Sample(
    "Hosts",
    "/etc/hosts",
    "127.0.0.1\tlocalhost\n192.0.2.1  files nas  backup # why\n",
    (
        "set 2/alias[last()+1] more",
        "set *[canonical = 'files']/ipaddr 192.0.2.2",
        'rm *[ipaddr = "127.0.0.1"]',
        "set 01/ipaddr 192.0.2.3\nset 01/canonical new",
        "set 01/ipaddr 192.0.2.3",
        "setm * canonical same",
        "set 2/alias ambiguous",
        "insert alias before 2/alias[1]\nset 2/alias[1] first",
        "ins alias beside 2/alias[1]",
        "rm 2/alias[. =~ regexp('n.*')]",
        "rm 2/alias[",
    ),
    (
        "match 2/alias[. = 'more'] size==0",
        "match *[canonical = 'new'] size < 1",
        "values 2/alias == ['nas', \"backup\"]",
        "values */canonical include files",
        "get 2/alias == nas",
        "match */alias not_include x",
    ),
)
SSHD = Sample(
    "Sshd",
    "/etc/ssh/sshd_config",
    "Port 22\nPermitRootLogin   yes\nAllowUsers ann bob\nMatch User ann\n  X11Forwarding no\n",
    (
        "set PermitRootLogin no",
        "set Port 22",
        "set AllowUsers/01 cy",
        "rm Match",
        "set Match[Condition/User = 'ann']/Settings/X11Forwarding yes",
        "set UseDNS no",
        "clear Port",
    ),
    ("get Port == 22", "values AllowUsers/* not_include cy", "match Match size >= 1"),
)


def make(dice: Dice) -> Trial:
    sample = dice.one_of(VARIABLES, VARIABLES, HOSTS, SSHD)
    path = dice.folder + sample.path
    setup = f"mkdir -p $(dirname {path})\n"
    contents = (*[sample.content] * 7, sample.content.rstrip(), "", "( no lens reads this\n")
    if dice.chance(0.95):
        setup += write(path, dice.choice(contents))
        setup += dice.one_of("", "", f"chmod 640 {path}; chown bin:adm {path}")
    lines = "\n".join(dice.sample(sample.changes, dice.one_of(1, 1, 2))).split("\n")
    text = "\n".join(lines)
    secret = Code(f"Sensitive({literal(text)})")
    changes = (lines, lines, text, "\n  ".join(["", *lines, ""]), [lines, ""], secret)
    lens = dice.one_of(f"{sample.lens}.lns", f"@{sample.lens}")
    if dice.chance(0.05):
        lens = dice.one_of(sample.lens, "None.lns")
    places: list[dict[str, object]] = [
        {"incl": path, "lens": rarely(dice, lens, None)},
        {"incl": path, "lens": lens, "context": f"/files{path}/"},
        {"incl": sample.path, "lens": lens, "root": dice.folder},
    ]
    # Without `incl`, all lenses are loaded, which is slow.
    whole = {"context": f"/files{sample.path}", "root": dice.folder}
    attributes = {
        "changes": dice.maybe(0.98, *changes),
        "onlyif": dice.maybe(0.5, *sample.conditions, ""),
        "force": dice.maybe(0.05, False, False, True),
        "show_diff": dice.flag(0.1),
        "type_check": rarely(dice, dice.maybe(0.05, False, "false"), "no"),
        "load_path": dice.maybe(0.05, "/t/none", ["/t/none", "/t/a:/t/b"]),
    }
    place = whole if dice.chance(0.02) else dice.choice(places)
    listed = "`force` works" if attributes["force"] else ""
    return Trial(resource("augeas", dice.name, attributes | place), setup, listed=listed)


KIND = Kind(make, cost=2)
