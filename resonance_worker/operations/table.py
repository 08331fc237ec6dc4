"""Every operation, by name, gathered from the modules of this package."""

from importlib import import_module
from pkgutil import walk_packages

from resonance_worker import operations
from resonance_worker.operations.base import Operation


def _find_operations() -> dict[str, Operation]:
    found: dict[str, Operation] = {}
    for module in walk_packages(operations.__path__, f"{operations.__name__}."):
        for operation in (
            getattr(import_module(module.name), "OPERATIONS", ()) if module.name not in _OWN else ()
        ):
            if found.setdefault(operation.name, operation) is not operation:
                raise ValueError(f"{module.name} declares a second operation named {operation.name!r}.")
    return found


_OWN = (__name__, f"{operations.__name__}.desk")
OPERATIONS = _find_operations()
