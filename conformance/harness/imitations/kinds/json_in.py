"""JSON as Hiera and `parsejson` read it."""

import json

from ...trials.trial import Dice
from ..probe import Probe, call, data_file
from ._values import damaged, data

ODD = r"""-0 -0.0 1E2 1e-2 1.0E+400 01 -01 1. .5 +1 - 2.e1 NaN Infinity -Infinity nul True 'a' [1,]
{"a":1,"a":2} {"a":1,} "\ud83d\ude00" "\u0000" "\q" "\/" "\u12" "\u00E9" /*note*/1 [1/**/,2]
18446744073709551616 -9223372036854775809 123456789012345678901234567890123456789012345
0.1234567890123456789012 {"json_class":"String"} [[[]]] {"":{}}""".split()


def make(dice: Dice) -> Probe:
    indent = dice.one_of(None, 1, "\t")
    written = json.dumps(data(dice), ensure_ascii=dice.chance(0.5), indent=indent)
    if dice.chance(0.3):
        written = dice.one_of(dice.choice(ODD), f"[{dice.choice(ODD)}, // note\n{written}]")
    if dice.chance(0.2):
        written = damaged(dice, written, ' \t\n\f,:"0-.e[]{}')
    if dice.chance(0.3):
        return Probe(call("parsejson", written))
    return data_file(dice.name, "json", f'{{"k": {written}}}' + dice.one_of("", "\n", "\r\n"))
