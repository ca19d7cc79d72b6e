"""JSON as stdlib's functions and templates write it."""

from ...trials.trial import Dice
from ..probe import Probe, call, code
from ._values import data


def make(dice: Dice) -> Probe:
    value = data(dice)
    ruby = dice.one_of("@v.to_json", "JSON.pretty_generate(@v)", "JSON.dump(@v)")
    return Probe(
        dice.one_of(
            call("stdlib::to_json", value),
            call("stdlib::to_json_pretty", dice.one_of([value], {"a": value}), dice.chance(0.3)),
            f"with({code(value)}) |$v| {{ inline_template('<%= {ruby} %>') }}",
        )
    )
