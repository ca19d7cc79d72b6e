"""`package` with dnf and rpm, under Rocky Linux's facts."""

from ..trial import Kind
from ._rpms import PREPARE, make_trial

KIND = Kind(lambda dice: make_trial(dice, "dnf"), f"{PREPARE}\npose_as rocky", "rpm", cost=12)
