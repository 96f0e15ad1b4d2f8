"""The reference of the commands and of the Python API, as Markdown made from signatures and docstrings."""

import dataclasses
import inspect
import re
from functools import cached_property

import docstring_parser
from fields import cell
from pydantic import BaseModel

from muster.cli.commands import ONLY_IN_PYTHON


def prose(thing):
    return (inspect.getdoc(thing) or "").partition("Args:")[0].strip()


def argument_help(thing):
    return {each.arg_name: each.description for each in docstring_parser.parse(inspect.getdoc(thing) or "").params}


def command(declared):
    name, source = declared.function.__name__, declared.flags_of or declared.function
    meanings, usage, rows = argument_help(source), f"muster {name}", []
    for place, each in enumerate(inspect.signature(source).parameters.values()):
        if each.name in ONLY_IN_PYTHON or each.kind is each.VAR_KEYWORD:
            continue
        is_required = each.default is each.empty or each.name in declared.required
        shown = each.name.upper() if place < declared.positional else f"--{each.name.replace('_', '-')}"
        if place < declared.positional:
            usage += f" {shown}" if is_required else f" [{shown}]"
        has_a_default = not any(each.default is nothing for nothing in (None, False)) and each.default != ()
        default = "required" if is_required else f"`{each.default}`" if has_a_default else ""
        rows.append(f"| `{shown}` | {default} | {cell(meanings.get(each.name, ''))} |")
    if declared.flags_of:
        flags = f"It takes the arguments of [`muster {source.__name__}`](#muster-{source.__name__})."
    else:
        flags = "\n".join(["| Argument | Default | Meaning |", "| --- | --- | --- |", *rows])
    return f"## muster {name}\n\n```text\n{usage} [FLAGS]\n```\n\n{prose(declared.function)}\n\n{flags}"


def call(name, function):
    """Without the types, which an editor shows better."""
    kept = [each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls")]
    return name + str(inspect.Signature([each.replace(annotation=each.empty) for each in kept]))


def field_comments(cls):
    """The comment after each field of a dataclass or a named tuple."""
    lines = re.findall(r"^    (\w+): [^#\n]*(?:# (.*))?$", inspect.getsource(cls), re.M)
    return {name: comment for name, comment in lines if not name.startswith("_")}


def members(cls, public):
    """Those that are public, and that no other public class documents."""
    owners = [cls, *(base for base in cls.__mro__[1:] if base.__module__.startswith("muster") and base not in public)]
    found = {}
    for owner in owners:
        for name, member in vars(owner).items():
            is_inherited = any(hasattr(base, name) for base in cls.__mro__[1:] if base in public)
            is_property = isinstance(member, property | cached_property)
            is_code = is_property or inspect.isroutine(member)
            if is_code and not (name.startswith(("_", "model_")) or is_inherited) and member.__doc__:
                found.setdefault(name, (name if is_property else call(name, getattr(cls, name)), prose(member)))
    return found.values()


def entry(name, thing, public, pages_of_models):
    parts = [f"### {name}"]
    is_a_model = inspect.isclass(thing) and issubclass(thing, BaseModel)
    is_a_record = dataclasses.is_dataclass(thing) or hasattr(thing, "_fields")
    has_a_call = inspect.isfunction(thing) or inspect.isfunction(thing.__init__)
    if has_a_call and not (is_a_model or is_a_record):
        parts.append(f"```text\n{call(name, thing if inspect.isfunction(thing) else thing.__init__)}\n```")
    parts.append(prose(thing))
    if thing in pages_of_models:
        parts.append(
            f"[The reference]({pages_of_models[thing]}#{name.lower().replace('muster.', '')}) lists its fields."
        )
    elif is_a_model:
        parts += [
            f"- `{field}`: {cell(info.description or '')}".rstrip(": ") for field, info in thing.model_fields.items()
        ]
    elif is_a_record:
        parts += [f"- `{field}`: {comment}".rstrip(": ") for field, comment in field_comments(thing).items()]
    if inspect.isclass(thing):
        parts += [f"- `{argument}`: {cell(text)}" for argument, text in argument_help(thing).items()]
        parts += [f"- `{signature}`: {' '.join(text.split())}" for signature, text in members(thing, public)]
    return re.sub(r"(?m)^(- .*)\n\n(?=- )", r"\1\n", "\n\n".join(filter(None, parts)))
