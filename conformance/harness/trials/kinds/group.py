"""`group` on Debian, without libuser."""

from ..trial import Kind
from ._accounts import ADD_USER, group

KIND = Kind(lambda dice: group(dice, has_directory=False), prepare=ADD_USER, batch=300)
