"""YAML as stdlib's function and templates write it."""

from ...trials.trial import Code, Dice
from ..probe import Probe, call, code
from ._values import data


def make(dice: Dice) -> Probe:
    value = data(dice)
    if dice.chance(0.15):
        # What appears twice gets an anchor.
        shared = call("stdlib::to_yaml", {"a": Code("$v"), "b": [Code("$v"), data(dice, 1)]})
        return Probe(f"with({code(value)}) |$v| {{ {shared} }}")
    if dice.chance(0.3):
        return Probe(f"with({code(value)}) |$v| {{ inline_template('<%= @v.to_yaml %>') }}")
    options = {"indentation": dice.randint(1, 10), "line_width": dice.one_of(-1, 0, 5, 20, 200)}
    chosen = {name: options[name] for name in options if dice.chance(0.25)}
    return Probe(call("stdlib::to_yaml", value, chosen))
