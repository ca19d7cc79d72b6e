"""`cron`, in the crontab of a user of the trial's own."""

from ..trial import Code, Dice, Kind, Trial, resource
from ._accounts import ADD_USER
from ._lines import rarely, spaced, write

COMMANDS = ("/bin/job", "/bin/job  --all >/dev/null 2>&1", "date +\\%F # é")
TIMES: dict[str, tuple[object, ...]] = {
    "minute": (5, "5", "05", 0, [0, 30], ["0", "30"], "*/5", "10-20/2", "*", "absent"),
    "hour": (3, "03", "2-6", [3, "10-12"], "*", ["*"]),
    "weekday": (1, 7, "Mon", "monday", ["SAT", "Sunday"], "1-5", "absent"),
    "month": (1, "Jan", "december", [6, "dec"], "*/3"),
    "monthday": (1, "31", [1, 15], "*"),
}
SETTINGS = ("MAILTO=ops@example.test", "PATH = /bin:/usr/bin", 'EMPTY=""')


def job_line(dice: Dice) -> str:
    times = ("5 3 * * *", "05 03 * * *", "0,30 * 1 1 1", "* * * * *", "*/5 * * * 1-5")
    columns = dice.choice(times).split()
    return dice.one_of("", "", " ") + spaced(dice, *columns, dice.choice(COMMANDS))


def crontab(dice: Dice, names: list[str], has_special: bool) -> str:
    blocks = dice.some_of("# a comment", "", "@weekly\t/bin/other", "1  2 * * mon-fri /bin/other")
    for name in names:
        if dice.chance(0.6):
            settings = dice.some_of(*SETTINGS) if dice.chance(0.4) else []
            is_special = has_special and dice.chance(0.5)
            job = f"@daily {dice.choice(COMMANDS)}" if is_special else job_line(dice)
            note = dice.some_of("# a note") if dice.chance(0.2) else []
            blocks.append("\n".join([f"# Puppet Name: {name}", *note, *settings, job]))
    dice.shuffle(blocks)
    # Puppet drops a setting that follows a job without any. Of a job with a name and one that it
    # could adopt, it takes the later.
    top = dice.some_of("SHELL=/bin/bash", job_line(dice))
    return "".join(f"{block}\n" for block in top + blocks)


def cron(dice: Dice, name: str, has_special: bool, may_adopt: bool) -> str:
    commands = (*COMMANDS, " /bin/job\n", Code("Sensitive('/bin/job')"), ["/bin/job", "/bin/x"])
    attributes: dict[str, object] = {
        "ensure": dice.maybe(0.5, "present", "present", "absent"),
        "command": dice.choice(commands) if may_adopt else f"/bin/own {name}",
        dice.one_of("user", "user", "target"): dice.name,
    }
    if has_special:
        attributes["special"] = rarely(dice, dice.one_of("daily", "reboot", "hourly"), "@daily")
        attributes["minute"] = rarely(dice, dice.maybe(0.2, "absent", "*"), 5)
    else:
        attributes["special"] = dice.maybe(0.15, "absent")
        for time, values in TIMES.items():
            attributes[time] = dice.maybe(0.4, *values)
        attributes["minute"] = rarely(dice, attributes["minute"], 60, "0,30", "5/2", -1)
    if not may_adopt:
        settings = (SETTINGS[0], list(SETTINGS), [SETTINGS[1], SETTINGS[0]])
        attributes["environment"] = rarely(dice, dice.maybe(0.6, *settings), "no setting")
    return resource("cron", name, attributes)


def make(dice: Dice) -> Trial:
    user = dice.name
    names = [f"{user} job", f"{user}::second"]
    has_special = dice.chance(0.25)
    observe = f"crontab -l -u {user} | grep -v '^# HEADER'"
    setup = f"add_user {user} {20000 + dice.number} /\n"
    if dice.chance(0.1):
        manifest = cron(dice, names[0], has_special, may_adopt=False)
        manifest += dice.one_of("", resource("user", user, {"uid": 20000 + dice.number}))
        return Trial(manifest, observe=observe)
    if dice.chance(0.8):
        setup += write("old", crontab(dice, names, has_special)) + f"crontab -u {user} old\n"
    manifest = cron(dice, names[0], has_special, may_adopt=dice.chance(0.6))
    if dice.chance(0.3):
        manifest += cron(dice, names[1], has_special, may_adopt=False)
    return Trial(manifest, setup, observe)


KIND = Kind(make, prepare=ADD_USER)
