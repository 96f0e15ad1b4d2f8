"""A table of distances between labels. It is kept as one array, since it may have millions of entries."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import core_schema

from muster.files.cells import TIME_TYPES, Formatted, composed, is_frame, without_gaps
from muster.files.decimals import Decimals
from muster.files.errors import InputError, brief
from muster.files.schema import LARGEST, Invalid
from muster.files.sheets import SheetFile, SoughtTable, open_table

MAX_LABELS = 2_500
NO_WAY = ("", "null", "inf", ".inf", "infinity", "\N{INFINITY}")
CORNER = "\n"  # the name of a sheet's first column, which no label can have


class Matrix(Mapping[str, dict[str, float | None]]):
    """A mapping {from: {to: distance}}. In `entries`, NaN means that none was given, and infinity means no way."""

    def __init__(self, origins: Sequence[str], goals: Sequence[str], entries: NDArray[np.float64]) -> None:
        self.origins = {label: index for index, label in enumerate(origins)}
        self.goals = {label: index for index, label in enumerate(goals)}
        self.entries = entries

    @staticmethod
    def of(given: Any) -> "Matrix":
        if isinstance(given, Matrix):
            return given
        return _from_mapping(without_gaps(given).to_dict("index") if is_frame(given) else given)

    def __getitem__(self, origin: str) -> dict[str, float | None]:
        row = self.entries[self.origins[origin]].tolist()
        return {
            goal: entry if entry < math.inf else None for goal, entry in zip(self.goals, row) if not math.isnan(entry)
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self.origins)

    def __len__(self) -> int:
        return len(self.origins)

    def __contains__(self, origin: object) -> bool:
        return origin in self.origins

    def between(self, origin: str, goal: str) -> float:
        if origin == goal:
            return 0.0
        is_known = origin in self.origins and goal in self.goals
        return float(self.entries[self.origins[origin], self.goals[goal]]) if is_known else math.nan

    def part(self, origins: Sequence[str], goals: Sequence[str]) -> NDArray[np.float64]:
        """Returns the entries between any labels, in the given order. The distance from a label to itself is 0."""
        rows = np.array([self.origins.get(a, -1) for a in origins], int)
        columns = np.array([self.goals.get(b, -1) for b in goals], int)
        part = self.entries[np.ix_(rows, columns)] if self.entries.size else np.empty((len(rows), len(columns)))
        part[rows < 0] = part[:, columns < 0] = np.nan
        numbers = {label: number for number, label in enumerate(origins)}
        part[np.equal.outer([numbers[a] for a in origins], [numbers.get(b, -1) for b in goals])] = 0
        return part

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        numbers = core_schema.dict_schema(
            core_schema.str_schema(), core_schema.nullable_schema(core_schema.float_schema())
        )
        return core_schema.no_info_plain_validator_function(
            cls.of,
            json_schema_input_schema=core_schema.dict_schema(core_schema.str_schema(), numbers),
            serialization=core_schema.plain_serializer_function_ser_schema(dict),
        )


def _from_mapping(given: Any) -> Matrix:
    if not isinstance(given, Mapping) or not all(isinstance(row, Mapping) for row in given.values()):
        raise Invalid(f"found {brief(given)}; expected the name of a CSV file, or {{from: {{to: distance}}}}")
    labels = dict.fromkeys([*given, *(goal for row in given.values() for goal in row)])
    columns = {label: index for index, label in enumerate(labels)}
    if len(given) * len(columns) > 4 * MAX_LABELS**2:
        raise Invalid(f"found {len(given):,} rows and {len(columns):,} columns; the limit is {MAX_LABELS:,} of each")
    entries = np.full((len(given), len(columns)), np.nan)
    for into, (origin, row) in zip(entries, given.items()):
        for goal, entry in row.items():
            try:
                into[columns[goal]] = _distance(entry)
            except ValueError as error:
                raise Invalid(str(error), origin, goal) from None
    for goal in list(labels)[len(given) :]:
        # This is what YAML makes of `{yard: 1,5}` and `{yard:1}`.
        if not str(goal).endswith(":end") and all(row.get(goal) is None for row in given.values()):
            raise Invalid(f"{goal!r} has no row and no distance; write `label: 1.5`, with a space and a point")
    names = [composed(str(label).strip()) for label in labels]
    if len(set(names)) < len(names):
        raise Invalid(f"the label {Counter(names).most_common(1)[0][0]!r} is written in two ways")
    return Matrix(names[: len(given)], names, entries)


def _distance(entry: Any) -> float:
    if entry is None or entry == math.inf or (isinstance(entry, str) and entry.lower() in NO_WAY):
        return math.inf
    try:
        number = math.nan if isinstance(entry, TIME_TYPES) else float(entry)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number <= LARGEST:
        raise ValueError(f"found {brief(entry)}; expected a distance from 0 to {LARGEST:g}, or nothing for no way")
    return number


def read_matrix(path: Path, how: SheetFile, spelled: Callable[[str], str], usual: str) -> Matrix:
    """Reads a sheet whose first row and first column are labels.

    `spelled` corrects the spelling of a label. `usual` is the name of the sheet to look for in a workbook.
    """

    def header_of(cells: list[str]) -> list[str] | None:
        labels = [spelled(cell) for cell in cells[1:]]
        return [CORNER, *labels] if sum(map(bool, labels)) > 1 else None

    table = open_table(path, SoughtTable(header_of, "header with labels", MAX_LABELS, hidden_rows="keep"), how, usual)
    columns = [index for index, label in enumerate(table.header) if label and index]
    goals = [table.header[index] for index in columns]
    if len(goals) > 2 * MAX_LABELS:
        raise InputError(f"{path}: more than the limit of {2 * MAX_LABELS:,} columns")
    places: dict[str, str] = {}
    texts = []  # one string for each row, with a cell on each line: millions of small strings would take gigabytes
    for place, cells in table.rows:
        label = spelled(cells[0])
        if not label or label in places:
            raise InputError(f"{place}: found the label {label!r}; each row starts with a label of its own")
        places[label] = place
        cells += [""] * (len(table.header) - len(cells))
        texts.append(
            "\n".join([cell.number if isinstance(cell := cells[index], Formatted) else cell for index in columns])
        )
    decimals = Decimals("\n".join(texts), table.separator or ",")
    entries = np.empty((len(texts), len(goals)))
    for row, text, place in zip(entries, texts, places.values()):
        row[:] = _numbers(text, decimals, goals, place)
    is_above = np.triu(np.ones(entries.shape, bool), 1)
    if len(entries) > 2 and any(np.isinf(entries[half]).all() for half in (is_above, np.tril(~is_above, -1))):
        raise InputError(f"{path}: half of the table is blank, which would mean no way; fill in both directions")
    return Matrix(list(places), goals, entries)


def _numbers(text: str, decimals: Decimals, goals: list[str], place: str) -> Any:
    """Parses a row at once if its decimal marks leave no doubt, and otherwise cell by cell, to name a bad one."""
    cells = text.split("\n")
    if len(cells) != len(goals):
        raise InputError(f"{place}: a cell has a line break in it")
    if {mark for mark in ".," if mark in text} <= {decimals.mark}:
        with suppress(ValueError):
            row = np.array([cell or "inf" for cell in text.replace(",", ".").split("\n")], float)
            if np.sum((row >= 0) & (row <= LARGEST)) == len(cells) - cells.count(""):
                return row
    numbers = []
    for goal, cell in zip(goals, cells):
        pointed = decimals.plain(cell, f"{place}: {goal}")
        try:
            numbers.append(_distance(pointed))
        except ValueError as error:
            raise InputError(f"{place}: {goal}: {error}") from None
    return numbers
