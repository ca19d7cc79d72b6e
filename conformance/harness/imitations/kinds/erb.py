"""ERB templates: their tags, and the Ruby that runs in process."""

import re

from ...trials.trial import Dice
from ..probe import Probe, call, code
from ._ruby import FORMS
from ._values import data, floating, text

STATEMENTS = [
    "<%= «any» %>",
    "<%= «any» %>",
    "<%= «any» -%>",
    "<%=«text»%>",
    "<%= «list».inspect %>",
    "<% if «test» %>«body»<% elsif «test» -%>«body»<% else %>«body»<% end %>",
    "<%- unless «test» -%>«body»<%- end -%>",
    "<% «list».each do |x| -%>«body»<%= x %><% end -%>",
    "<% «hash».each do |k, v| %><%= k %>=<%= v %>«gap»<% end %>",
    "<% «list».each_with_index { |x, i| next if i == 1 %><%= i %><%= x %><% } %>",
    "<% for x in «list» do %><%= x %><% break if «test» %><% end %>",
    "<% case «any» when String, nil %>a<% when 1..5, /a/ then %>b<% else %>c<% end %>",
    "<% x = «any»; y = x %><%= y %>",
    "<% x, y = «any» %><%= [x, y] %>",
    "<% x = «list».dup; r = x.«change» %><%= x %><%= r %>",
    # No loop goes over this variable, so none can grow for ever.
    "<% @queue.«change» %><%= @queue %>",
    "<% x = {}; x[«any»] = «any»; x[«text»] ||= 1 %><%= x %>",
    "<% x = 'a'; x << «text»; x += «text» %><%= x %>",
    "<% if «text» =~ «pattern» %><%= $1 %><% end %>",
    "<%# note %>",
    "<% # note\n%>",
    "<%% a %%> %>",
]
GAPS = [
    "",
    "",
    "\n",
    "\n",
    " ",
    "\n  ",
    "\r\n",
    "\t",
    "a",
    "é\n",
    "%",
    "\n% a\n",
    "-",
    "\\",
    '"#{a}',
]


def expand(dice: Dice, form: str, depth: int) -> str:
    """Fills each «sort» of the form with one of that sort's own forms."""

    def fill(hole: re.Match[str]) -> str:
        if hole[1] == "gap" or (hole[1] == "body" and depth < 2):
            return dice.choice(GAPS)
        if hole[1] == "body":
            return expand(dice, f"«gap»{dice.choice(STATEMENTS)}«gap»", depth - 1)
        if hole[1] == "any":
            sort = dice.one_of("text", "text", "integer", "float", "list", "hash", "test", "value")
            return expand(dice, f"«{sort}»", depth)
        leaves, compounds = FORMS[hole[1]]
        if compounds and depth > 0 and dice.chance(0.4 + 0.2 * depth):
            return expand(dice, dice.choice(compounds), depth - 1)
        return expand(dice, dice.choice(leaves), 0)

    return re.sub("«(\\w+)»", fill, form)


def make(dice: Dice) -> Probe:
    template = expand(dice, dice.one_of("<%= «any» %>", "«body»"), 3)
    variables = {
        "text": text(dice),
        "name": dice.one_of(
            "web-01.example.org", "a,b,,c", " Two  words\n", "10.5", "/a/b.c/", "42"
        ),
        "count": dice.randint(-3, 12),
        "ratio": floating(dice),
        "list": [data(dice, 1) for _ in range(dice.randint(0, 3))],
        "queue": [data(dice, 1) for _ in range(dice.randint(0, 3))],
        "names": [text(dice)[:6] for _ in range(dice.randint(0, 4))],
        "ports": [dice.randint(-2, 30) for _ in range(dice.one_of(0, 1, 3, 4, 20))],
        "table": {dice.choice("abcd"): data(dice, 1) for _ in range(dice.randint(0, 3))},
        "value": data(dice, 1),
    }
    used = {name: value for name, value in variables.items() if name in template}
    parameters = ", ".join(f"$v_{name}" for name in used)
    # `$name` is the class's own.
    template = re.sub(r"@(?=[a-z])", "@v_", template)
    results = f"[{call('inline_template', template)}, {parameters}]"
    return Probe(f"with({code(list(used.values()))[1:-1]}) |{parameters}| {{ {results} }}")
