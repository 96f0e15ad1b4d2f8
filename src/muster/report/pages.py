"""Self-contained HTML pages. Jinja escapes every value, so users' text stays text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("muster.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b5b95", "#8c6d31")
ACTIVITY_COLOURS = {
    "travel": "#9ecae1",
    "wait": "#fdae6b",
    "work": "#2e8b57",
    "load": "#8073ac",
    "charge": "#d95f9b",
    "break": "#f0e442",
    "out": "#d4d4d4",
}
MARK_COLOURS = {"base": "#444444", "open": "#e3a008", "done": "#b5b5b5", "trouble": "#c1121f", "lane": "#dddddd"}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def colours(groups: list[str]) -> list[str]:
    """Returns a colour for each entry. Entries of the same group get the same colour."""
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    return [PALETTE[numbers[group] % len(PALETTE)] for group in groups]
