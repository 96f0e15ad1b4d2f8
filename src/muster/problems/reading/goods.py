"""Reads amounts of goods that have a unit. Muster counts goods in one unit, whichever that is."""

import re

from muster.files.errors import brief
from muster.files.quantities import SECONDS
from muster.problems.units import Units

GOODS = ("capacity", "amount", "stock", "rate", "pickup", "delivery")
WITH_UNIT = re.compile(r"([+-]?[\d.]+(?:e[+-]?\d+)?)\s*([^\W\d][^/]*?)??\s*(?:(?:/|\bper\b)\s*(\w+))?")
SYNONYMS = {"tonne": "t", "kilogram": "kg", "kilo": "kg", "litre": "l", "liter": "l", "piece": "pc", "m³": "m3"}


class GoodsReader:
    def __init__(self, units: Units) -> None:
        self.units, self.first = units, ""  # the first unit read, which all others have to agree with

    def read(self, text: str, field: str) -> float:
        """Reads an amount such as `4 t` or, for a `rate`, `2 t/h`. Raises ValueError for bad text."""
        match = WITH_UNIT.fullmatch(text.lower())
        if not match or (match[3] and (field != "rate" or match[3] not in (*SECONDS, "step"))):
            example = "a rate such as 2 t/h" if field == "rate" else "an amount such as 4 t"
            raise ValueError(f"found {brief(text)}; expected a number, or {example}")
        number, unit, period = match.groups()
        self.first = self.first or unit
        if unit and _canonical(unit) != _canonical(self.first):
            raise ValueError(f"found {brief(text)}, but other goods are in {self.first!r}; use one unit for all goods")
        return float(number) * float(self.units.seconds / SECONDS[period] if period in SECONDS else 1)


def _canonical(unit: str) -> str:
    singular = unit.removesuffix("s")
    return SYNONYMS.get(singular, singular)
