"""Order, refreshes and failures between resources, classes and defined types."""

from ..trial import Code, Dice, Kind, Trial, resource


def command(dice: Dice, label: str, attributes: dict[str, object]) -> str:
    """An exec that leaves its label in the trial's log, so that the log shows the order."""
    log = f"{dice.folder}/log"
    attributes["command"] = f"echo {label} >>{log}; " + dice.one_of(*["true"] * 5, "false")
    attributes["provider"] = "shell"
    attributes["refresh"] = dice.maybe(0.15, f"echo {label} refreshed >>{log}", "false")
    guard, value = dice.one_of(
        ("refreshonly", "true"),
        ("refreshonly", "true"),
        ("unless", f"grep -q {label} {log}"),
        ("onlyif", "false"),
        ("creates", log),
        ("tries", "1"),
    )
    attributes[guard] = value
    attributes["path"] = "/usr/bin"
    return resource("exec", f"{dice.name}{label}", attributes)


def member(dice: Dice, label: str, attributes: dict[str, object]) -> tuple[str, str]:
    """One resource: its code, and its reference."""
    attributes["noop"] = dice.maybe(0.12, True, False)
    attributes["schedule"] = dice.maybe(0.06, "never", "daily")
    title = f"{dice.name}{label}"
    match dice.one_of("exec", "exec", "exec", "file", "file", "notify"):
        case "exec":
            return command(dice, label, attributes), f"Exec['{title}']"
        case "file":
            place = dice.one_of(*[dice.folder] * 6, f"{dice.folder}/missing")
            content = dice.one_of(label, label, Code(f"Deferred('upcase', ['{label}'])"))
            attributes |= {"path": f"{place}/{label}", "content": content}
            # A resource that changes one property and fails on the next.
            attributes["owner"] = dice.maybe(0.05, "nobody_by_that_name")
            return resource("file", title, attributes), f"File['{title}']"
        case _:
            return resource("notify", title, attributes), f"Notify['{title}']"


def container(dice: Dice, label: str, attributes: dict[str, object]) -> tuple[str, str]:
    """A class or a defined type, with up to three resources in it."""
    body = "".join(member(dice, f"{label}{inner}", {})[0] for inner in range(dice.randint(0, 3)))
    if dice.chance(0.3):
        inner = member(dice, f"{label}x", {})[0]
        how = dice.one_of("include", "contain", "require")
        body += f"{how} {dice.name}::{label}x\n"
        return wrap(dice, label, body, attributes, f"class {label}x {{\n{inner}}}\n")
    return wrap(dice, label, body, attributes, "")


def wrap(
    dice: Dice, label: str, body: str, attributes: dict[str, object], beside: str
) -> tuple[str, str]:
    name = f"{dice.name}::{label}"
    if dice.chance(0.5):
        declaration = resource("class", name, attributes)
        return f"{beside}class {label} {{\n{body}}}\n{declaration}", f"Class['{name}']"
    attributes["noop"] = dice.maybe(0.1, True)
    declaration = resource(name, "it", attributes)
    return f"{beside}define {label} {{\n{body}}}\n{declaration}", f"{name.title()}['it']"


def make(dice: Dice) -> Trial:
    labels = list("abcdef"[: dice.randint(2, 6)])
    references: list[str] = []
    parts = []
    # Each points only at those made before it, and all edges run one way, so no cycle forms.
    is_forward = dice.chance(0.6)
    metaparameters = ("require", "subscribe") if is_forward else ("before", "notify")
    arrows = ("->", "~>") if is_forward else ("<-", "<~")
    for label in labels:
        attributes: dict[str, object] = {}
        for name in metaparameters:
            if references and dice.chance(0.4):
                attributes[name] = [Code(one) for one in dice.some_of(*references)]
        code, reference = (container if dice.chance(0.3) else member)(dice, label, attributes)
        if references and dice.chance(0.35):
            code += f"{dice.choice(references)} {dice.one_of(*arrows)} {reference}\n"
        references.append(reference)
        parts.append(code)
    dice.shuffle(parts)
    present = (f"printf {dice.one_of(label, 'old')} >{label}\n" for label in dice.some_of(*labels))
    return Trial("".join(parts), setup="".join(present))


KIND = Kind(make)
