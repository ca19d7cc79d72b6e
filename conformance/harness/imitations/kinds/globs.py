"""The files that a `glob` of Hiera finds, and their order."""

from ...trials.trial import Dice
from ..probe import Probe, code

FOLDERS = ["", "", "", "a/", "a/", "b/", "a/b/", "a.d/", "a-b/", ".hidden/", "B/", "a/a/"]
STEMS = ["a", "b", "ab", "10-x", "9", "Z", ".dot", "é", "a b", "[a]", "a,b", "{a}", "-"]
ENDINGS = [".yaml", ".yaml", ".yml", ".json"]
FOLDER_PATTERNS = """*/ **/ **/ **/ a/ {a,b}/ {b,a}/ {,a/} a*/ ?/ [ab]/ .*/ ./ a/../ */../
{**/,b/} a// **/**/ {a/b,a}/ link/ ***/ a**/""".split()
STEM_PATTERNS = r"""* * * * ** ? ?? a* *b a {a,b} {b,a} {b,{a,9}} {*,a} {a*,?} [a-z] [!a]
[^a]* [0-9]* .* \[a\] [[]* a\,b {a\,b,9} \{a\} [a [z-a] []a] [a-]
é [é] {a} {} {a \a""".split()
ENDING_PATTERNS = [
    ".yaml",
    ".yaml",
    ".{yaml,yml}",
    ".{yml,yaml}",
    ".y*ml",
    "*",
    ".*",
    "{.json,.y*}",
]


def make(dice: Dice) -> Probe:
    names = (dice.choice(FOLDERS) + dice.choice(STEMS) + dice.choice(ENDINGS) for _ in range(12))
    files = {f"{dice.name}/{name}": "" for name in names}
    files[f"{dice.name}/a/9.json"] = ""
    links = {f"{dice.name}/link": "a"} if dice.chance(0.3) else {}
    folders = "".join(dice.choices(FOLDER_PATTERNS, k=dice.one_of(0, 1, 1, 1, 2)))
    # Two steps up would reach the files of other probes.
    folders = folders.replace(".*/", "", folders.count("../"))
    pattern = f"{dice.name}/{folders}{dice.choice(STEM_PATTERNS)}{dice.choice(ENDING_PATTERNS)}"
    lookup = f"with({code(pattern)}) |$pattern| {{ lookup('paths', Array, 'unique', []) }}"
    return Probe(lookup, files, links)
