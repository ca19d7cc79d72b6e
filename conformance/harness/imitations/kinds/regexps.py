"""Regular expressions, in `match`, `split` and `regsubst`."""

from ...trials.trial import Code, Dice
from ..probe import Probe, call

LETTERS = [*"aabbsskKSfit01_-. \n", "é", "É", "ß", "日", "$", "€", "\t", "#", "u", "y", "٣", "\xa0"]
SHORTHANDS = r"\w \W \d \D \s \S \h \H".split()
PROPERTIES = r"""\p{Alpha} \p{L} \p{Lu} \P{Lower} \p{^Digit} \p{Word} \p{Punct} \p{Space} \p{ASCII}
\p{Han} \p{Alnum} \p{Upper} \p{Graph}""".split()
BRACKETS = (
    "alpha digit alnum upper lower space blank punct word ascii xdigit print graph cntrl".split()
)
ESCAPES = r"""\. \- \/ \\ \n \t \e \$ \# \x61 \x2e \141 \0 \u0061 \u00e9 \u{e9} \u{61} \u{2e} \y \_
\[ \] \( \" \cA \v \f \xc3\xa9 \Q \o \N \i""".split()
ANCHORS = r"^ $ \A \z \Z \b \B ^ $ \K \G \R \X".split()
GROUPS = "( ( ( (?: (?: (?i: (?-i: (?m: (?x: (?u: (?= (?! (?> (?<name> (?mi-x:".split()
ODD = r"""(?i) (?i) (?m) (?x) (?-i) (?u) (?a) (?#note) (?#[) \1 \2 \k<name> { } ] {,} {a} \u{61\ 62}
[(?u)] [(] [#] []a] [^]a] [a-] [\b] [\w-a] [a-\d] [a&&b] [[a]b] [:alpha:] (?s) \x{61}
\xe9""".split()
REPEATS = "* + ? * + ? *? +? ?? *+ ++ {2} {1,2} {,2} {2,} {1,2}? {2}? {0}".split()
REPLACEMENTS = [
    "",
    "-",
    "<\\0>",
    "\\1",
    "[\\2\\1]",
    "\\&\\\\",
    "\\`|\\'",
    "\\k<name>",
    "\\+",
    "\\n",
]


def letter(dice: Dice) -> str:
    chosen = dice.choice(LETTERS)
    return f"\\{chosen}" if chosen in ".$-" else chosen


def character_class(dice: Dice, depth: int = 1) -> str:
    def member() -> str:
        return dice.one_of(
            letter(dice),
            letter(dice),
            dice.one_of("a-z", "A-Z", "0-9", "a-f", "à-ÿ", " -~", ".", "$", "(", "|", "+"),
            dice.choice(SHORTHANDS),
            dice.choice(SHORTHANDS),
            f"[:{dice.one_of('', '', '^')}{dice.choice(BRACKETS)}:]",
            dice.choice(PROPERTIES + ESCAPES),
        )

    members = "".join(member() for _ in range(dice.randint(1, 3)))
    if depth and dice.chance(0.1):
        members += dice.one_of("", "&&") + character_class(dice, depth - 1)
    return f"[{dice.one_of('', '', '^')}{members}{dice.one_of('', '', '', '-')}]"


def piece(dice: Dice, depth: int) -> str:
    if dice.chance(0.15):
        return dice.choice(ANCHORS if dice.chance(0.7) else ODD)
    if dice.chance(0.04):
        behind = dice.one_of(letter(dice), dice.choice(SHORTHANDS), "a|bb", "[a-z]", "^")
        return f"(?<{dice.choice('=!')}{behind})"
    if depth and dice.chance(0.25):
        atom = f"{dice.choice(GROUPS)}{pattern(dice, depth - 1)})"
    else:
        rare = dice.choice(PROPERTIES + ESCAPES)
        atom = dice.one_of(
            *[letter(dice)] * 3, *[character_class(dice)] * 2, dice.choice(SHORTHANDS), ".", rare
        )
    return atom + (dice.choice(REPEATS) if dice.chance(0.4) else "")


def pattern(dice: Dice, depth: int = 2) -> str:
    def branch() -> str:
        return "".join(piece(dice, depth) for _ in range(dice.one_of(1, 1, 1, 2, 2, 3)))

    return "|".join(branch() for _ in range(dice.one_of(1, 1, 1, 2)))


def make(dice: Dice) -> Probe:
    if dice.chance(0.4):
        # A long pattern seldom matches, so one piece is tried on every letter.
        single = dice.one_of("", "", "(?a)", "(?u)") + piece(dice, 0)
        letters = [*LETTERS, "ss", "St", "\u017f", "\u212a", "Ā", "ā", "²", "~", "\u2028", "\x85"]
        # docs/differences.md lists that a repeated `s` is refused beside this letter.
        if "{" in single:
            letters.remove("ß")
        every = "".join(one for one in letters if one.isascii() or dice.number % 2)
        return Probe(call("regsubst", every, single, "<\\0>", dice.one_of("G", "GI", "GI")))
    source = pattern(dice)
    subject = "".join(dice.choices(LETTERS, k=dice.randint(0, 14)))
    flags = "".join(dice.some_of("G", "I", "M", "E"))
    return Probe(
        dice.one_of(
            call("match", subject, Code(call("Regexp", source))),
            call("split", subject, source),
            call("regsubst", subject, source, dice.choice(REPLACEMENTS), flags),
            call("regsubst", subject, source, "<\\0>", dice.one_of("G", "GI")),
        )
    )
