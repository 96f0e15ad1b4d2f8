"""How a world declares its columns: in blocks, with the meaning of each column beside its name.

A block is a named tuple whose fields are `Annotated[float, "meaning"]`, or a `PerSkill`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from muster.worlds.contract import Columns


@dataclass(frozen=True)
class PerSkill:
    """A block with one column for each skill. The skill's name is appended to `name`, which ends in a colon."""

    name: str
    meaning: str


class Group(NamedTuple):
    """The blocks that a method can ask for together, for each table."""

    ego: tuple[Any, ...] = ()
    others: tuple[Any, ...] = ()
    tasks: tuple[Any, ...] = ()


def meanings(*blocks: Any) -> dict[str, str]:
    """Returns the meaning of each column, in order.

    A field whose name would be a Python keyword ends in an underscore, which the column's name drops.
    """
    found = {}
    for block in blocks:
        if isinstance(block, PerSkill):
            found[block.name] = block.meaning
        else:
            found |= {name.removesuffix("_"): hint.__metadata__[0] for name, hint in block.__annotations__.items()}
    return found


def columns_of(groups: Mapping[str, Group]) -> dict[str, Columns]:
    """Returns the names of the columns in each group."""
    return {
        name: Columns(**{table: tuple(meanings(*blocks)) for table, blocks in group._asdict().items()})
        for name, group in groups.items()
    }
