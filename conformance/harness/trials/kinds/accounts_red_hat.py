"""`user` and `group` with the facts of Red Hat's family, libuser and a directory."""

from ..trial import Dice, Kind, Trial
from ._accounts import ADD_USER, DIRECTORY, group, posing_as, user

RELEASE = "echo 'Rocky Linux release 9.5 (Blue Onyx)' >/etc/redhat-release\n"


def make(dice: Dice) -> Trial:
    return dice.one_of(user, user, group)(dice, has_directory=True)


PREPARE = ADD_USER + DIRECTORY + posing_as("rocky", "rhel", "9.5") + RELEASE
KIND = Kind(make, prepare=PREPARE, image="rpm", batch=300, cost=2)
