"""`strftime` of times and of spans."""

from ...trials.trial import Dice
from ..probe import Probe, call

ZONES = ["UTC", "+01:00", "-08:00", "+05:30", "-00:30", "+00:00", "CET", "EST", "Z"]


def directive(dice: Dice, letters: str) -> str:
    flags = "".join(dice.choices("-0^#_", k=dice.one_of(0, 0, 0, 1, 1, 2)))
    width = dice.one_of("", "", "", "1", "3", "6", "12", "30")
    modifier = dice.one_of(*[""] * 20, ":", "::", "E", "O")
    return f"%{flags}{width}{modifier}{dice.choice(letters)}"


def make(dice: Dice) -> Probe:
    seconds = dice.one_of(dice.randint(0, 2**31), dice.randint(-(2**35), 2**37), 1704067200, 0)
    fraction = dice.one_of(0, 0, 0.5, 0.125)
    if dice.chance(0.2):
        simple = f"%{dice.one_of('', '', '-', '0', '_')}{dice.one_of('', '', '1', '4', '12')}"
        starts = (
            dice.one_of(simple, simple, "%", "%", directive(dice, " ")[:-1]) for _ in range(3)
        )
        written = ":".join(start + dice.choice("DHMSLN") for start in starts)
        span = call(
            "Timespan", seconds % 10 ** dice.randint(1, 7) * dice.one_of(1, 1, -1) + fraction
        )
        return Probe(call("strftime", span, written))
    letters = "YCymBbhdejHkIlPpMSLNzzzZAauwGgVUWsnt%cDFvxXrRT+Qq"
    written = " ".join(directive(dice, letters) for _ in range(dice.randint(1, 2)))
    zone = [dice.choice(ZONES)] if dice.chance(0.4) else []
    return Probe(call("strftime", call("Timestamp", seconds + fraction), written, *zone))
