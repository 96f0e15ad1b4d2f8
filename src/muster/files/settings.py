"""The settings that a user's own class declares."""

from collections.abc import Mapping
from typing import Any

from muster.files.documents import Document
from muster.files.schema import Schema, validate


class Settings(Schema):
    """The base class for the settings of your own network or trainer.

    Subclass it as `Settings` inside your class, with a typed field and a default for each setting.
    """


def settings_of(owner: type, given: Mapping[str, Any], section: str) -> Any:
    """Validates settings against the `Settings` of a class. `section` names their place in a config, for errors."""
    return validate(getattr(owner, "Settings", Settings), Document(dict(given), f"{section} of {owner.__name__}"))
