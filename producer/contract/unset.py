"""The default of an argument for which `None` is a mistake, such as `user`."""

from types import EllipsisType
from typing import Final

Unset = EllipsisType
UNSET: Final = ...
