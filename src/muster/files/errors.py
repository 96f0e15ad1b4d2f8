"""The one error that bad input raises, and the wording that its messages share."""

import difflib
import importlib
import reprlib
from collections.abc import Collection, Sequence
from types import ModuleType


class InputError(ValueError):
    """The error for bad input. Its message names the place, the value found and what would be accepted."""


class BrokenPlan(InputError):
    """The error for a plan that breaks a rule, where a valid one is needed."""


def suggestion(found: str, accepted: Collection[str]) -> str:
    """Offers the nearest accepted word or, failing that, the first few of them."""
    spellings = {word.lower(): word for word in accepted}
    if near := difflib.get_close_matches(found.lower(), spellings, n=1):
        return f"did you mean {spellings[near[0]]!r}?"
    return "accepted: " + (", ".join(list(accepted)[:30]) or "none") + (", ..." if len(accepted) > 30 else "")


def unknown(what: str, found: str, accepted: Collection[str]) -> str:
    return f"unknown {what} {brief(found)}; {suggestion(found, accepted)}"


def brief(value: object) -> str:
    """Returns a value's `repr` for a message, cut short if it is long."""
    shortener = reprlib.Repr()
    shortener.maxstring = 80
    return shortener.repr(value)


def optional_import(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f'{error}; install the extra with: pip install ".[{extra}]" in a checkout of Muster') from None


def first_few(names: Sequence[str], most: int = 3, separator: str = ", ") -> str:
    """Lists the first few names, and counts the rest."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more
