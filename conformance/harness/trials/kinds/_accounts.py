"""What the kinds for users and groups share."""

from ..trial import Code, Dice, Trial, resource
from ._lines import rarely

# `add_user NAME NUMBER HOME` and `add_group NAME NUMBER MEMBERS` are quicker than the tools.
ADD_USER = r"""
add_group() { echo "$1:x:$2:$3" >>/etc/group; echo "$1:!::$3" >>/etc/gshadow; }
add_user() {
  echo "$1:x:$2:$2:Old Name:$3:/bin/sh" >>/etc/passwd
  echo "$1:\$6\$old:20000:0:99999:7::${4:-}:" >>/etc/shadow
  add_group "$1" "$2" ''
}
"""

# A copy of the C library's `compat` source, which reads /dir in place of /etc, plays a directory.
DIRECTORY = r"""
mkdir /dir; touch /dir/{passwd,group,shadow}
sed -i -E 's,/etc/(passwd|group|shadow),/dir/\1,g' /usr/lib/*/libnss_compat.so.2
sed -i -E 's/^(passwd|group):.*/\1: files compat/' /etc/nsswitch.conf
"""


def posing_as(name: str, like: str, version: str) -> str:
    """Bash that gives the machine another system's facts, and has `useradd` make homes unasked."""
    release = f"NAME={name}\\nID={name}\\nID_LIKE={like}\\nVERSION_ID={version}\\n"
    homes = "echo 'CREATE_HOME yes' >>/etc/login.defs\n"
    return f"rm /etc/os-release; printf '{release}' >/etc/os-release\n{homes}"


def observe(name: str) -> str:
    """The trial's lines of the account files. Numbers that a tool chose depend on other trials."""
    return rf"""
        grep -hE '^{name}[a-z]*:' /etc/{{passwd,group,gshadow}} |
          sed -E 's/:1?[0-9]{{2,3}}:/:auto:/; s/:1?[0-9]{{2,3}}:/:auto:/'
        grep '^{name}:' /etc/shadow | cut -d: -f1,2,4-
        ls -d /home/{name} /var/mail/{name} 2>/dev/null
    """


def user(dice: Dice, has_directory: bool) -> Trial:
    name = dice.name
    uid = 20000 + dice.number * 10
    home = f"{dice.folder}/home"
    exists = dice.chance(0.55)
    setup = f"add_group {name}a {uid + 1} {name if exists and dice.chance(0.5) else ''}\n"
    setup += (
        f"add_group {name}b {uid + 2} daemon{f',{name}' if exists and dice.chance(0.5) else ''}\n"
    )
    setup += f"add_user {name}twin {uid + 3} /\n"
    if exists:
        setup += f"add_user {name} {uid} {home} {dice.one_of('', '', '21915')}\n"
        setup += dice.one_of(
            "", f"install -d -o {name} home; install -o {name} /dev/null home/data\n"
        )
    elif dice.chance(0.2):
        setup += f"add_group {name} {uid}\n"
    is_local = dice.flag(0.6 if has_directory else 0.1)
    if has_directory and dice.chance(0.4):
        setup += f"echo '{name}:x:{uid + 5}:100:Remote:/:/bin/sh' >>/dir/passwd\n"
    late = f"{name}late"
    gids = (f"{name}a", uid + 1, str(uid + 2), "users", late, ["none", f"{name}b"], "none")
    groups: tuple[object, ...] = (f"{name}a", [f"{name}b", f"{name}a"], [late], [], "none")
    shells = ("/bin/sh", "/bin/bash", "/usr/sbin/nologin", ["/bin/bash", "/bin/sh"], "/bin/none")
    hashes = ("$6$old", "$6$new", "!", "*", "", Code("Sensitive('$6$new')"), ["!", "$6$old"])
    days = (0, 7, "30", 99999, -1, "-1", [1, 7])
    attributes = {
        "ensure": rarely(dice, dice.maybe(0.8, *["present"] * 4, "absent"), "role", True),
        "uid": dice.maybe(0.4, uid, str(uid), uid + 4, uid + 3, [uid + 4, uid]),
        "gid": dice.maybe(0.4, *gids),
        "groups": rarely(dice, dice.maybe(0.4, *groups), "a,b", "100", ""),
        "membership": rarely(dice, dice.maybe(0.3, "inclusive", "minimum"), "all"),
        "comment": dice.maybe(0.3, "Old Name", "Zoë,Room 1", "", 7, "a:b", ["New", "Old Name"]),
        "home": dice.maybe(0.5, home, f"{dice.folder}/new", [f"{home}2", home]),
        "managehome": dice.flag(0.4),
        "shell": dice.maybe(0.3, *shells),
        "password": rarely(dice, dice.maybe(0.3, *hashes), "a:b"),
        "password_min_age": dice.maybe(0.15, *days),
        "password_max_age": rarely(dice, dice.maybe(0.15, *days), "absent", "1.5"),
        "password_warn_days": dice.maybe(0.15, *days),
        "expiry": rarely(dice, dice.maybe(0.2, "absent", "2030-01-01", "2099-12-31"), "2030-1-1"),
        "system": dice.flag(0.15),
        "allowdupe": dice.flag(0.15),
        "forcelocal": is_local,
        dice.one_of("roles", "project", "salt", "loginclass"): dice.maybe(0.05, "other"),
    }
    manifest = resource("user", name, attributes)
    if late in str(attributes):
        manifest += resource("group", late, {"gid": uid + 6})
    return Trial(manifest, setup, observe(name))


def group(dice: Dice, has_directory: bool) -> Trial:
    name = dice.name
    gid = 20000 + dice.number * 10
    ann, bob = f"{name}ann", f"{name}bob"
    setup = f"add_user {ann} {gid + 1} /; add_user {bob} {gid + 2} /\n"
    if dice.chance(0.6):
        setup += f"add_group {name} {gid} {','.join(dice.some_of(ann, bob, 'daemon'))}\n"
        setup += dice.one_of("", "", f"usermod -g {name} {bob}\n")
    if has_directory and dice.chance(0.3):
        setup += f"echo '{name}:x:{gid + 5}:' >>/dir/group\n"
    members: tuple[object, ...] = (ann, [bob, ann], [ann, ann], [], [ann, "none"])
    attributes = {
        "ensure": dice.maybe(0.6, "present", "present", "absent"),
        "gid": rarely(dice, dice.maybe(0.6, gid, str(gid + 3), gid + 1, [gid + 3, gid]), "absent"),
        "members": dice.maybe(0.5, *members),
        "auth_membership": dice.flag(0.4),
        "system": dice.flag(0.2),
        "allowdupe": dice.flag(0.15),
        "forcelocal": dice.flag(0.6 if has_directory else 0.1),
    }
    has_both = attributes["members"] is not None and attributes["allowdupe"] in (
        True,
        "true",
        "yes",
    )
    listed = "`allowdupe` works beside `members`" if has_directory and has_both else ""
    return Trial(resource("group", name, attributes), setup, observe(name), listed)
