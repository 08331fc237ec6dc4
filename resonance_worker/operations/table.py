"""Every operation, by name."""

from resonance_worker.operations import (
    ageing,
    browsing,
    counts,
    erasure,
    export,
    notes,
    parameters,
    recall,
    repair,
)
from resonance_worker.operations.base import Operation

OPERATIONS: dict[str, Operation] = {
    operation.name: operation
    for module in (counts, ageing, erasure, browsing, export, notes, parameters, recall, repair)
    for operation in module.OPERATIONS
}
