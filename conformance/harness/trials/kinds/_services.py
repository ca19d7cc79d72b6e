"""What the kinds for services share. Every action leaves a line in the trial's file `log`."""

from ..trial import Code, Dice, resource

ENSURE = (
    *("running", "running", "running", "stopped", "stopped", True, False, "true", "false"),
    ["stopped", "running"],
)


def own_command(dice: Dice, action: str, effect: str) -> object:
    """A command of the manifest, as a line for the shell or as a program and its arguments."""
    line = f"echo own {action} >>{dice.folder}/log; {effect}"
    return dice.one_of(line, line, line, ["/bin/sh", "-c", line], "/bin/false", "/no/such/program")


def with_refresh(dice: Dice, title: str, attributes: dict[str, object]) -> str:
    """Declares the service, at times below a file that changes in the first run."""
    attributes |= {
        "ensure": dice.maybe(0.85, *ENSURE),
        "hasrestart": dice.maybe(0.3, True, False, "true", "false"),
    }
    if dice.chance(0.5):
        return resource("service", title, attributes)
    path = f"{dice.folder}/settings"
    attributes["subscribe"] = Code(f"File['{path}']")
    return resource("file", path, {"content": "new"}) + resource("service", title, attributes)
