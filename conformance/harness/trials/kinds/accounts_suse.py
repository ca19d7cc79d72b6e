"""`user` and `group` with the facts of SUSE's family and a directory, but without libuser."""

from ..trial import Dice, Kind, Trial
from ._accounts import ADD_USER, DIRECTORY, group, posing_as, user


def make(dice: Dice) -> Trial:
    return dice.one_of(user, user, group)(dice, has_directory=True)


PREPARE = ADD_USER + DIRECTORY + posing_as("sles", "suse", "15.6")
KIND = Kind(make, prepare=PREPARE, batch=300, cost=2)
