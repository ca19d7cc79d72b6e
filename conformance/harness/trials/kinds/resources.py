"""`resources`. A purge covers the whole machine, so each trial has a machine to itself."""

from ..trial import Dice, Kind, Trial, resource
from ._accounts import ADD_USER

SETUP = r"""
for number in 900 2001 2002 2003; do add_user u$number $number /; done
printf '%s\n' '192.0.2.1 stray.example.test' '192.0.2.2  kept.example.test kept' >>/etc/hosts
printf '%s\n' '# keys' 'stray,a ssh-rsa AAAA' 'kept ssh-rsa BBBB' >/etc/ssh/ssh_known_hosts
printf '%s\n' 'A=1' '1 1 * * * /bin/unnamed  job' '# Puppet Name: stray' 'B=2' '@daily /bin/x' |
  crontab -
printf '%s\n' '# Puppet Name: kept' '@daily /bin/kept' '@reboot /bin/unnamed' | crontab -u u900 -
"""
OBSERVE = """
cut -d: -f1 /etc/passwd
{ cat /etc/hosts /etc/ssh/ssh_known_hosts; crontab -l; crontab -l -u u900; } | grep -v '^# HEADER'
"""
KEPT = """
user { 'u2001': ensure => present }
host { 'kept.example.test': ip => '192.0.2.2'; 'localhost': ip => '127.0.0.1' }
sshkey { 'kept': type => rsa, key => 'BBBB' }
cron { 'kept': command => '/bin/kept', special => daily, user => 'u900' }
"""


def make(dice: Dice) -> Trial:
    manifest = KEPT
    for type_name in ("user", "host", "sshkey", "cron", "file"):
        attributes: dict[str, object] = {
            "purge": dice.one_of(True, True, True, "true", "yes", False),
            "noop": dice.maybe(0.15, True),
        }
        if type_name == "user":
            attributes["unless_system_user"] = dice.maybe(0.6, True, "true", 2002, "999")
            attributes["unless_uid"] = dice.maybe(0.6, 2003, "2003", [2002, ["2003"]], [])
        manifest += resource("resources", type_name, attributes)
    manifest += resource("resources", "group", {"purge": True, "noop": True})
    return Trial(manifest, SETUP, OBSERVE)


KIND = Kind(make, prepare=ADD_USER, batch=1, cost=50)
