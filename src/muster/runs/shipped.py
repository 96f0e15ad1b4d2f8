"""The pretrained policies that come with Muster."""

from pathlib import Path

from muster.files.errors import InputError
from muster.runs.checkpoint import SUFFIX

PRETRAINED, FOR_DAYS = "pretrained", "pretrained-day"
WITHOUT_A_RADIO, FOR_A_RADIO = "pretrained-plain", "pretrained-radio"
FOLDER = Path(__file__).parents[1] / PRETRAINED
# For each world, the names of its pretrained policies and the stems of their files.
FILES = {
    "delivery": {PRETRAINED: "delivery", WITHOUT_A_RADIO: "delivery", FOR_A_RADIO: "delivery-radio"},
    "schedule": {PRETRAINED: "schedule", FOR_DAYS: "schedule-day"},
    "grid": {PRETRAINED: "grid"},
}


def shipped_names(world: str) -> list[str]:
    return [*FILES.get(world, ())]


def shipped(world: str, name: str = PRETRAINED, for_days: bool = False, for_a_lossy_radio: bool = False) -> Path:
    """Returns the file of a pretrained policy. The name `pretrained` stands for the one that suits the scenarios."""
    files = FILES.get(world, {})
    if name == PRETRAINED and for_days and FOR_DAYS in files:
        name = FOR_DAYS
    elif name == PRETRAINED and for_a_lossy_radio:
        name = FOR_A_RADIO
    if name not in files:
        raise InputError(f"there is no {name} policy for the {world} world")
    return FOLDER / f"{files[name]}{SUFFIX}"


def shipped_as(name: object, world: str | None) -> Path | None:
    """Returns the file of the pretrained policy with this name, or None if the name is not that of one.

    Without a `world`, it takes the first world that has the name.
    """
    worlds = [each for each, files in FILES.items() if isinstance(name, str) and name in files]
    return shipped(world or worlds[0], str(name)) if worlds else None
