"""`package` with zypper and rpm, under the facts of SLES."""

from ..trial import Kind
from ._rpms import PREPARE, make_trial

KIND = Kind(
    lambda dice: make_trial(dice, "zypper"),
    f"{PREPARE}\npose_as sles\nzypper --quiet refresh",
    "rpm",
    cost=10,
)
