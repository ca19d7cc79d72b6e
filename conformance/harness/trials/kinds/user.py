"""`user` on Debian, without libuser."""

from ..trial import Kind
from ._accounts import ADD_USER, user

KIND = Kind(lambda dice: user(dice, has_directory=False), prepare=ADD_USER, batch=300, cost=2)
