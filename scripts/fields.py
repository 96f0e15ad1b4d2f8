"""The reference of fields and settings, as Markdown made from their pydantic models."""

import inspect
import json
from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from muster.problems.schedule.fields import Unit

PLAIN_TYPES = {bool: "true or false", int: "whole number", float: "number", str: "text", dict: "mapping"}
SHORT_ENOUGH_TO_REPEAT = 40  # letters of a description
UNITS = {Unit.OPENING: "time", Unit.CLOSING: "time", Unit.DURATION: "duration", Unit.REACH: "length"}


def is_a_model(annotation):
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def models_in(annotation):
    if is_a_model(annotation):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


def shown_fields(model):
    model.model_rebuild()
    return {field.alias or name: field for name, field in model.model_fields.items()}


def with_their_parts(roots):
    """Each model is followed by those that it contains."""
    found = {}

    def visit(model):
        if model not in found:
            found[model] = None
            for field in shown_fields(model).values():
                for part in models_in(field.annotation):
                    visit(part)

    for root in roots:
        visit(root)
    return [*found]


def type_in_words(annotation, marks=()):
    origin, parts = get_origin(annotation), get_args(annotation)
    if unit := next((UNITS[mark] for mark in marks if isinstance(mark, Unit)), None):
        return unit if origin not in (tuple, dict, Mapping) else f"{unit}s"
    if origin is Annotated:
        return type_in_words(parts[0], parts[1:])
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(type_in_words(part) for part in parts if part is not NoneType))
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in parts)
    if origin is tuple and parts[-1] is not ...:
        return f"[{', '.join(map(type_in_words, parts))}]"
    if origin in (tuple, list, Sequence):
        return f"list of {type_in_words(parts[0])}"
    if origin in (dict, Mapping):
        return f"{type_in_words(parts[1])} by name"
    if is_a_model(annotation):
        return f"[{annotation.__name__}](#{annotation.__name__.lower()})"
    return PLAIN_TYPES.get(annotation, "any value")


def default_in_words(field):
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, (), {}, "") or isinstance(field.default, BaseModel):
        return ""
    return f"`{field.default if isinstance(field.default, str) else json.dumps(field.default)}`"


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def section(model, level, earlier):
    """A field that an `earlier` model has already shown is only named."""
    rows, shared = [], {}
    for name, field in shown_fields(model).items():
        facts = name, type_in_words(field.annotation, field.metadata), default_in_words(field), field.description or ""
        if (first := earlier.setdefault(facts, model)) is model or len(facts[-1]) < SHORT_ENOUGH_TO_REPEAT:
            rows.append("| `{}` | {} | {} | {} |".format(*map(cell, facts)))
        else:
            shared.setdefault(first.__name__, []).append(f"`{name}`")
    parts = [f"{'#' * level} {model.__name__}", inspect.cleandoc(model.__doc__ or "")]
    parts += [f"As [{name}](#{name.lower()}) does, it has {', '.join(names)}." for name, names in shared.items()]
    if rows:
        parts.append("\n".join(["| Field | Type | Default | Meaning |", "| --- | --- | --- | --- |", *rows]))
    return "\n\n".join(filter(None, parts))


def pages_of(models):
    """Takes the models that each heading of each page begins with. Gives each page's text, and each model's page.

    A model is shown once, on the first page that has it.
    """
    homes, texts = {}, {}
    for page, groups in models.items():
        parts, earlier = [], {}
        for heading, roots in groups.items():
            new = [model for model in with_their_parts(roots) if model not in homes]
            homes |= dict.fromkeys(new, page)
            parts += [f"## {heading}", *(section(model, 3, earlier) for model in new)]
        texts[page] = "\n\n".join(parts)
    for model, home in homes.items():
        anchor = f"#{model.__name__.lower()})"
        for page in texts.keys() - {home}:
            if f"### {model.__name__}\n" not in texts[page]:
                texts[page] = texts[page].replace(f"({anchor}", f"({home}{anchor}")
    return texts, homes
