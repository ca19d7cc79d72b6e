"""`yumrepo`. Puppet sets the mode of every trial's file whenever it changes one."""

import shlex

from ..trial import Code, Dice, Kind, Trial, resource

FOLDER = "/etc/yum.repos.d"
SWITCH = (True, False, 0, 1, "0", "1", "yes", "no", "true", "false", "absent", [1, 0])
URL = "https://repo.example.test/el$releasever/$basearch"
VALUES: dict[str, tuple[object, ...]] = {
    "descr": ("A repository", "Dépôt", "a = b", "", 7, "absent", ["one", "Old"]),
    "baseurl": (URL, f"{URL} ftp://b.example.test", f"{URL}\n  file:///srv", "absent", [URL]),
    "mirrorlist": ("http://m.example.test/?repo=os&arch=$basearch", "absent"),
    "metalink": ("HTTPS://m.example.test:8443/a%20b", "absent"),
    "gpgkey": ("file:///etc/pki/a", "file:///a\n\tfile:///b", "", "absent"),
    "enabled": SWITCH,
    "gpgcheck": SWITCH,
    "sslverify": SWITCH,
    "skip_if_unavailable": SWITCH,
    "exclude": ("kernel* php*", "absent", []),
    "priority": (10, "10", -1, "absent"),
    "timeout": (30, "5"),
    "metadata_expire": ("6h", 300, "never"),
    "throttle": ("10k", "50%"),
    "failovermethod": ("priority", "roundrobin"),
    "http_caching": ("all", "none"),
    "proxy": ("http://proxy.example.test:3128", "_none_", "", "absent"),
    "password": ("secret", Code("Sensitive('secret')"), "absent"),
}
INVALID = (
    ("enabled", "True"),
    ("baseurl", "repo.example.test"),
    ("baseurl", "https://repo.example.test/${releasever}"),
    ("mirrorlist", "s3://bucket"),
    ("priority", "high"),
    ("ensure", "latest"),
)
LINES = (
    *("name=Old", "name = A repository ", f"baseurl={URL}", f"baseurl={URL}\n  file:///srv"),
    *("enabled=1", "enabled = 0", "enabled=true", "gpgcheck=True", "priority= 10", "proxy="),
    *("exclude=kernel*\n# why\n\tphp*", "unknown_key = stays", "# a comment", "; another", ""),
)


def section(dice: Dice, name: str) -> str:
    lines = dice.sample(LINES, dice.randint(0, 6))
    return "\n".join([f"[{name}]" + dice.one_of("", "", " # remark"), *lines]) + "\n"


def make(dice: Dice) -> Trial:
    name = dice.name
    setup = ""
    if dice.chance(0.75):
        names = dice.sample([name, name + "-a", name + "-b"], dice.randint(1, 3))
        text = dice.one_of("", "# on top\n\n") + "".join(section(dice, one) for one in names)
        text = text.replace("\n", dice.one_of("\n", "\n", "\n", "\r\n"))
        if dice.chance(0.1) and "=" in text.splitlines()[-1]:
            text = text.rstrip()
        path = f"{FOLDER}/{name}{dice.one_of('', '', '-other')}.repo"
        setup = f"printf %s {shlex.quote(text)} >{path}\n"
        setup += dice.maybe(0.2, f"chmod 664 {path}", f"chown daemon: {path}") or ""
    chosen = dice.sample(sorted(VALUES), dice.randint(0, 5))
    attributes = {key: dice.one_of(*VALUES[key]) for key in chosen}
    attributes["cost"] = dice.one_of(500, "1000")
    attributes["ensure"] = dice.maybe(0.5, "present", "present", "absent")
    targets = (f"{FOLDER}/{name}-other.repo", f"{name}-new", f"/elsewhere/{name}-other")
    attributes["target"] = dice.maybe(0.2, *targets)
    if dice.chance(0.03):
        attributes.update([dice.one_of(*INVALID)])
    observe = f"""
        for file in {FOLDER}/{name}[.-]*; do stat -c '%n %a %U' $file && cat -A $file; done
    """
    return Trial(resource("yumrepo", name, attributes), setup, observe)


KIND = Kind(make, f"mkdir {FOLDER}")
