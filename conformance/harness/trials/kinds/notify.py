"""`notify`, and the metaparameters that need no second resource."""

from ..trial import Code, Dice, Kind, Trial, resource


def make(dice: Dice) -> Trial:
    messages: tuple[object, ...] = (
        "text",
        "",
        "é\n",
        7,
        True,
        ["a", "b"],
        [],
        {"a": 1},
        Code("Sensitive('word')"),
    )
    attributes = {
        "message": dice.maybe(0.7, *messages),
        "name": dice.maybe(0.1, f"{dice.name} by another name"),
        "withpath": dice.flag(0.1),
        "noop": dice.flag(0.1),
        "loglevel": dice.maybe(0.3, "debug", "info", "verbose", "warning", "err", "crit", "loud"),
        "tag": dice.maybe(0.1, "a", ["a", "b::c"]),
        "alias": dice.maybe(0.1, f"{dice.name}a", [f"{dice.name}a", f"{dice.name}b"]),
        "schedule": dice.maybe(0.2, "daily", "never", "puppet", "hourly"),
        "audit": dice.maybe(0.1, "message", "all", ["message"], "colour"),
    }
    return Trial(resource("notify", dice.name, attributes))


KIND = Kind(make)
