"""A checkpoint of a user's own network names a file of code. That file runs only if the user says so."""

from dataclasses import dataclass
from pathlib import Path

from muster.files.errors import InputError
from muster.files.references import is_given
from muster.policies.config import POLICIES


@dataclass(frozen=True)
class CodePermission:
    """The code that the user has allowed a checkpoint to run."""

    named: str | None = None  # the policy that the user has named
    allow_code: bool = False  # whether any file that a checkpoint names may run

    def network_for(self, stored: str, where: Path) -> str:
        """Returns the network to build for a checkpoint's `stored` policy, or refuses to run its file.

        If the user has named a class of the same name, that one is built, since its file may have moved.
        """
        if stored in POLICIES or stored == self.named:
            return stored
        has_same_class_name = self.named is not None and self.named.rpartition(":")[2] == stored.rpartition(":")[2]
        if self.named and has_same_class_name:
            return self.named
        if self.allow_code or (is_given(stored) and not self.named):
            return stored
        if self.named:
            raise InputError(f"{where} was trained with policy {stored!r}, not {self.named!r}")
        raise InputError(
            f"{where} holds a network of your own, and loading it would run {stored}. "
            "If you trust that code, name it again with --policy, or pass --allow-code"
        )
