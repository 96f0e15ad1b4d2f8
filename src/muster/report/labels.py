"""Short labels that keep names apart."""

from collections.abc import Iterable
from itertools import takewhile

GAP = "\N{HORIZONTAL ELLIPSIS}"


def shortened(names: Iterable[str], length: int) -> dict[str, str]:
    """Returns a short label for each name, made of its start and its end.

    Names whose labels would be alike show the part in which they differ or, failing that, the whole name.
    """
    labels = {
        name: name if len(name) <= length else name[: length // 2] + GAP + name[1 - length // 2 :] for name in names
    }
    for alike in _clashes(labels):
        shared = len(_common_start(alike))
        word = max(alike[0].rfind(" ", 0, shared) + 1, shared - length // 3)
        for name in alike:
            part = name[word : word + length - 5]
            labels[name] = name[:4] + GAP + part + GAP * (not name.endswith(part))
    return labels | {name: name for alike in _clashes(labels) for name in alike}


def _common_start(names: list[str]) -> str:
    return "".join(letters[0] for letters in takewhile(lambda letters: len(set(letters)) == 1, zip(*names)))


def _clashes(labels: dict[str, str]) -> list[list[str]]:
    owners: dict[str, list[str]] = {}
    for name, label in labels.items():
        owners.setdefault(label, []).append(name)
    return [names for names in owners.values() if len(names) > 1]


def shared_prefix(names: list[str]) -> str:
    """Returns the prefix that all names share and labels can drop, such as `WO-`. It ends at a word's boundary."""
    common = _common_start(names) if len(names) > 1 else ""
    prefix = common[: max(map(common.rfind, "-_ /#")) + 1]
    return "" if prefix in names else prefix
