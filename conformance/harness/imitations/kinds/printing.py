"""Floats and other values as text, numbers from text, and the methods of strings."""

from ...trials.trial import Code, Dice
from ..probe import Probe, call, code
from ._values import WORDS, data, floating, text

STRING_FUNCTIONS = """upcase downcase capitalize camelcase swapcase strip lstrip rstrip chomp chop
shellquote stdlib::shell_escape regexpescape basename dirname""".split()
SCALAR_TYPES = """Integer Numeric Float String Scalar Integer[0,20] Enum[a] Pattern[/a/]
Variant[Integer,String] Optional[Integer]""".split()
COLLECTION_TYPES = """Array Hash Collection Array[Scalar] Tuple[Numeric,String] Hash[String,Any]
Struct[{a=>Any}] Variant[Array,Hash]""".split()
NUMBER_PARTS = [*"00112579", *"._-+ ", "e", "e-", "0x", "0b", "f", "p1"]


def formats(dice: Dice) -> dict[Code, object]:
    """A hash of formats, in which several types may fit a value."""
    scalars = {Code(name): dice.one_of("%5s", "%-7p") for name in dice.sample(SCALAR_TYPES, 2)}
    collection = dice.one_of("%(p", "%<s", {"format": "%|p", "string_formats": scalars})
    return scalars | {Code(name): collection for name in dice.sample(COLLECTION_TYPES, 2)}


def conversion(dice: Dice) -> Probe:
    """A number as text, with each sign, gap and prefix."""
    start = dice.one_of("", "", "+", "-") + dice.one_of("", "", "", " ", "\t", "\n", " \r")
    digits = dice.one_of("", "", "0", "0x", "0X", "0b", "0B") + dice.one_of(
        *"1178", "10", "01", "f"
    )
    end = dice.one_of("", "", "", "", ".5", ".0", "e2", "E-1", ".0e1", " ")
    name = dice.one_of("Integer", "Float", "Numeric")
    radix = dice.one_of([], [], [2], [8], [10], [16]) if name == "Integer" else []
    return Probe(call(name, start + digits + end, *radix))


def make(dice: Dice) -> Probe:
    if dice.chance(0.15):
        return conversion(dice)
    number = floating(dice)
    value = data(dice, 2)
    numeral = "".join(dice.choices(NUMBER_PARTS, k=dice.randint(1, 5)))
    numeral = dice.one_of(numeral, numeral, dice.choice(WORDS))
    return Probe(
        dice.one_of(
            f'with({code(number)}) |$v| {{ "${{v}}" }}',
            f'with({code(value)}) |$v| {{ "${{v}}" }}',
            f"with({code(value)}) |$v| {{ inline_template('<%= @v.inspect %>') }}",
            call("String", dice.one_of(number, value), *dice.one_of([], ["%p"], ["%s"])),
            call(dice.one_of("round", "floor", "ceiling", "abs"), number),
            # Puppet fails on `Float('0')` by accident.
            call(dice.one_of("Integer", "Float", "Numeric"), "1" if numeral == "0" else numeral),
            call("String", dice.one_of(10, 2.5, "a", [1, "a"], {"a": [1]}), formats(dice)),
            call("scanf", numeral, dice.one_of("%d", "%i", "%f", "%x", "%o", "%2d%s")),
            call(dice.choice(STRING_FUNCTIONS), text(dice)),
            call(dice.one_of("stdlib::to_ruby", "stdlib::to_python"), value),
            call("join", [value, number], ","),
        )
    )
