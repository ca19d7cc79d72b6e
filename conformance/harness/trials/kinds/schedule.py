"""`schedule`. Puppet's results are cached, so no trial may depend on the time of day."""

from ..trial import Dice, Kind, Trial, resource

WHOLE_DAYS = ("0 - 23:59:59", "00:00-00:00", "5 - 5", ["0-12", "12 - 0"], "0 - 24", "noon", "1-2-3")
WHOLE_WEEKS = (
    [0, 1, 2, 3, 4, 5, 6],
    ["Mon", "tues", "Wednesday", "THU", "Fri", "Satur", "0"],
    "Someday",
    7,
)


def make(dice: Dice) -> Trial:
    attributes = {
        "range": dice.maybe(0.4, *WHOLE_DAYS),
        "weekday": dice.maybe(0.3, *WHOLE_WEEKS),
        "period": dice.maybe(0.7, "hourly", "daily", "weekly", "monthly", "never", "yearly"),
        "repeat": dice.maybe(0.3, 1, 2, "3", "often"),
        "periodmatch": dice.maybe(0.2, "distance"),
    }
    job = {"command": f"/bin/sh -c 'echo >>{dice.folder}/runs'", "schedule": dice.name}
    return Trial(resource("schedule", dice.name, attributes) + resource("exec", dice.name, job))


KIND = Kind(make)
