"""Merging one user's memory into another's."""

from typing import Self

from pydantic import Field, model_validator

from producer.contract.results import Merged
from resonance_worker.engine.merge import merge
from resonance_worker.operations.base import LONG_TIMEOUT, Access, Call, Id, Operation, Request, Time
from resonance_worker.operations.erasure import cutoff


class MergeRequest(Request):
    user: Id = Field(description="The memory that is moved. Nothing stays under its id.")
    into: Id
    submitted: Time | None = Field(None, description="Events submitted up to then follow when they arrive.")

    @model_validator(mode="after")
    def _check_users(self) -> Self:
        if self.user == self.into:
            raise ValueError("user and into must differ")
        return self


def merge_users(call: Call, request: MergeRequest) -> Merged:
    return merge(call.stores, request.user, request.into, submitted=cutoff(request.submitted))


OPERATIONS = [
    Operation(
        "merge",
        "Move one user's memory into another's",
        MergeRequest,
        Merged,
        merge_users,
        access=Access.BOTH,
        timeout=LONG_TIMEOUT,
    )
]
