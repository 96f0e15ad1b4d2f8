"""The settings that a user's own class declares."""

from collections.abc import Mapping
from typing import Any

from muster.files.documents import Document
from muster.files.schema import Schema, validate


class Settings(Schema):
    """Subclass it as `Settings` inside your network or trainer, with a typed field and a default for each setting."""


def settings_of(owner: type, given: Mapping[str, Any], section: str) -> Any:
    """`section` is where a config has them."""
    return validate(getattr(owner, "Settings", Settings), Document(dict(given), f"{section} of {owner.__name__}"))
