"""`exec`: its commands, guards and surroundings."""

from ..trial import Code, Dice, Kind, Trial, literal, resource
from ._files import ACCOUNTS

# `note FILE STATUS WORD...` appends its words and its surroundings to FILE.
PREPARE = r"""
cat >/usr/local/bin/note <<'END'
#!/bin/sh
file=$1 status=$2; shift 2
echo "$# $* $(id -u):$(id -G) $PWD $(umask) ${A-none} ${B-none} ${HOME-none} ${USER-none}" >>"$file"
exit "$status"
END
echo 'exit 0' >/usr/local/bin/headless
chmod 755 /usr/local/bin/note /usr/local/bin/headless
"""
PATHS: tuple[object, ...] = (
    "/usr/local/bin:/usr/bin",
    ["/usr/local/bin", "/usr/bin"],
    ["/missing:/usr/local/bin", ["/usr/bin"]],
)
ENVIRONMENTS: tuple[object, ...] = (
    *("A=1", ["A=1", "B=two words"], ["A=1", "A=2"], "A=", "A=b=c", "A=x\ny", "HOME=/root", []),
    *("export A=1", "A-B=1", "PATH=/usr/bin", "PATH=/usr/local/bin:/usr/bin"),
)
INVALID: tuple[tuple[str, object], ...] = (
    *(("umask", 22), ("umask", "9"), ("tries", 0), ("tries", "x"), ("try_sleep", -1)),
    *(("timeout", "soon"), ("cwd", "relative"), ("creates", "relative"), ("environment", "A")),
    *(("refreshonly", "yes"), ("logoutput", "always"), ("command", 7), ("cwd", ["/tmp"])),
)


def script(dice: Dice, word: str, statuses: tuple[int, ...], has_path: bool) -> object:
    program = "note" if has_path and dice.chance(0.6) else "/usr/local/bin/note"
    status = dice.choice(statuses)
    line = f"{program} {dice.folder}/log {status} {word}"
    usual: tuple[object, ...] = (
        *(line, line, f"{line} 'a  b' $A", f"{line} && true", f"{line}\ntrue", f"{line}  two"),
        f'"{program}" {dice.folder}/log {status} quoted',
        [program, f"{dice.folder}/log", str(status), "a b; $A"],
    )
    odd = (
        *("/missing", "/etc/passwd", "/usr/bin", "/usr/local/bin/headless", "/bin/true; missing"),
        "/bin/sh -c 'kill -9 $$'",
        *((f"cd / && {line}", f"A=3 {line}", f" {line}", "missing", "exit 0") if has_path else ()),
    )
    return dice.choice(odd if dice.chance(0.08) else usual)


def guard(dice: Dice, word: str, statuses: tuple[int, ...], has_path: bool) -> object:
    scripts = [script(dice, word, statuses, has_path) for _ in range(dice.one_of(0, 1, 1, 1, 2))]
    is_one_line = len(scripts) == 1 and isinstance(scripts[0], str)
    return scripts[0] if is_one_line and dice.chance(0.8) else scripts


def make(dice: Dice) -> Trial:
    log = f"{dice.folder}/log"
    path = dice.maybe(0.6, *PATHS)
    has_path = path is not None
    command = script(dice, "command", (0, 0, 0, 0, 0, 1, 2, 127), has_path)
    returns: tuple[object, ...] = (0, "0", 1, [0, 1], ["0", "2"], [2], [0, 127], [])
    attributes: dict[str, object] = {
        "command": Code(f"Sensitive({literal(command)})") if dice.chance(0.05) else command,
        "path": path,
        "provider": dice.maybe(0.3, "shell", "shell", "posix"),
        "returns": dice.maybe(0.25, *returns),
        "user": dice.maybe(0.2, "ann", "ann", "root", "2003", "stranger"),
        "group": dice.maybe(0.15, "crew", "root", 2001, "2002", "stranger"),
        "cwd": dice.maybe(0.2, dice.folder, f"{dice.folder}/", "/tmp", "/missing"),
        "environment": dice.maybe(0.3, *ENVIRONMENTS),
        "umask": dice.maybe(0.15, "077", "0027", "2", "0"),
        "timeout": dice.maybe(0.1, 0, "60", 90.5, [60], -1),
        "tries": dice.maybe(0.15, 1, 2, "3"),
        "try_sleep": dice.maybe(0.05, 0, "0.01", 0.01),
        "logoutput": dice.maybe(0.15, True, False, "true", "on_failure"),
        "refreshonly": dice.maybe(0.25, True, "true", False),
        "creates": dice.maybe(0.2, log, "/missing", ["/missing", "/etc"], f"{log}.broken", []),
    }
    if dice.chance(0.3):
        attributes["unless"] = guard(dice, "unless", (0, 1, 1, 1, 2), has_path)
    if dice.chance(0.3):
        attributes["onlyif"] = guard(dice, "onlyif", (0, 0, 0, 1), has_path)
    if dice.chance(0.15):
        attributes["refresh"] = script(dice, "refresh", (0, 0, 1, 127), has_path)
    if dice.chance(0.01):
        slow = dice.one_of("command", "unless", "onlyif")
        attributes = {"command": "/bin/true", slow: "/bin/sleep 9", "timeout": 0.5}
    if dice.chance(0.02):
        attributes.update([dice.choice(INVALID)])
    manifest = ""
    if dice.chance(0.35):
        attributes["subscribe"] = Code(f"File['{dice.folder}/cause']")
        manifest = resource("file", f"{dice.folder}/cause", {"content": "x"})
    setup = "chmod 777 .; ln -s nowhere log.broken\n"
    return Trial(resource("exec", dice.name, attributes) + manifest, setup)


KIND = Kind(make, prepare=ACCOUNTS + PREPARE, batch=300)
