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

from muster.files.errors import InputError, brief
from muster.files.schema import LARGEST, Invalid
from muster.files.sheets import as_text, decimal_marks, open_table, with_decimal_point

MAX_LABELS = 2_500
CORNER = "\n"  # names a sheet's first column, since no label can


class Matrix(Mapping[str, dict[str, float]]):
    """Reads as {from: {to: distance}}. In `entries`, NaN stands where none was given."""

    def __init__(self, origins: Sequence[str], goals: Sequence[str], entries: NDArray[np.float64]) -> None:
        self.origins = {label: index for index, label in enumerate(origins)}
        self.goals = {label: index for index, label in enumerate(goals)}
        self.entries = entries

    def __getitem__(self, origin: str) -> dict[str, float]:
        row = self.entries[self.origins[origin]].tolist()
        return {goal: entry for goal, entry in zip(self.goals, row) if not math.isnan(entry)}

    def __iter__(self) -> Iterator[str]:
        return iter(self.origins)

    def __len__(self) -> int:
        return len(self.origins)

    def __contains__(self, origin: object) -> bool:
        return origin in self.origins

    def between(self, origin: str, goal: str) -> float:
        return 0.0 if origin == goal else float(self.entries[self.origins[origin], self.goals[goal]])

    def part(self, origins: Sequence[str], goals: Sequence[str]) -> NDArray[np.float64]:
        """The entries between any labels, in this order. A label is 0 from itself."""
        padded = np.pad(self.entries, (0, 1), constant_values=np.nan)
        part = padded[np.ix_([self.origins.get(a, -1) for a in origins], [self.goals.get(b, -1) for b in goals])]
        numbers = {label: number for number, label in enumerate(origins)}
        part[np.equal.outer([numbers[a] for a in origins], [numbers.get(b, -1) for b in goals])] = 0
        return part

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        numbers = core_schema.dict_schema(core_schema.str_schema(), core_schema.float_schema())
        return core_schema.no_info_plain_validator_function(
            _from_mapping,
            json_schema_input_schema=core_schema.dict_schema(core_schema.str_schema(), numbers),
            serialization=core_schema.plain_serializer_function_ser_schema(dict),
        )


def _from_mapping(given: Any) -> Matrix:
    if isinstance(given, Matrix):
        return given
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
    names = [str(label).strip() for label in labels]
    if len(set(names)) < len(names):
        raise Invalid(f"the label {Counter(names).most_common(1)[0][0]!r} is written in two ways")
    return Matrix(names[: len(given)], names, entries)


def _distance(entry: Any) -> float:
    try:
        number = float(entry)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number <= LARGEST:
        raise ValueError(f"found {brief(entry)}; expected a distance from 0 to {LARGEST:g}")
    return number


def read_matrix(path: Path, spelled: Callable[[str], str]) -> Matrix:
    """Reads a sheet whose first row and column are labels, which `spelled` may correct."""

    def header_of(cells: list[str]) -> list[str] | None:
        labels = [spelled(as_text(cell.strip())) for cell in cells[1:]]
        return [CORNER, *labels] if sum(map(bool, labels)) > 1 else None

    table = open_table(path, header_of, "labels", MAX_LABELS)
    columns = [index for index, label in enumerate(table.header) if label and index]
    goals = [table.header[index] for index in columns]
    if len(goals) > 2 * MAX_LABELS:
        raise InputError(f"{path}: more than the limit of {2 * MAX_LABELS:,} columns")
    places: dict[str, str] = {}
    texts = []  # a row's cells, one on each line: millions of small strings would take gigabytes
    for place, cells in table.rows:
        label = spelled(as_text(cells[0]))
        if not label or label in places:
            raise InputError(f"{place}: found the label {label!r}; each row starts with a label of its own")
        places[label] = place
        cells += [""] * (len(table.header) - len(cells))
        texts.append("\n".join([cells[index] for index in columns]))
    marks = decimal_marks("\n".join(texts), table.separator)
    entries = np.empty((len(texts), len(goals)))
    for row, text, place in zip(entries, texts, places.values()):
        row[:] = _numbers(text, marks, goals, place)
    return Matrix(list(places), goals, entries)


def _numbers(text: str, marks: set[str], goals: list[str], place: str) -> Any:
    """A whole row at once where its marks leave no doubt, and otherwise cell by cell, to name the one at fault."""
    cells = text.split("\n")
    if len(cells) != len(goals):
        raise InputError(f"{place}: a cell has a line break in it")
    if {mark for mark in ".," if mark in text} <= (marks if len(marks) == 1 else set()):
        with suppress(ValueError):
            row = np.array([cell or "nan" for cell in text.replace(",", ".").split("\n")], float)
            if np.sum((row >= 0) & (row <= LARGEST)) == len(cells) - cells.count(""):
                return row
    numbers = []
    for goal, cell in zip(goals, cells):
        pointed = with_decimal_point(cell, marks, f"{place}: {goal}")
        try:
            numbers.append(_distance(pointed) if cell else math.nan)
        except ValueError as error:
            raise InputError(f"{place}: {goal}: {error}") from None
    return numbers
