"""Reads the flags that set config fields, such as `--mappo.learning-rate 1e-3`."""

import difflib
import inspect
from collections.abc import Sequence

from cyclopts import App

from muster.files.documents import parse_yaml
from muster.files.errors import InputError


def split_settings(app: App, tokens: Sequence[str]) -> tuple[list[str], dict[str, object]]:
    """Separates a command's own arguments from the config fields among them."""
    command = app[tokens[0]].default_command if tokens and tokens[0] in app else None
    declared = inspect.signature(command).parameters if command else {}
    if "settings" not in declared:
        return list(tokens), {}
    flags = [name for name, parameter in declared.items() if parameter.kind is parameter.KEYWORD_ONLY]
    own, rest = [], list(tokens)
    settings: dict[str, object] = {}
    while rest:
        token = rest.pop(0)
        flag, equals, value = token.partition("=")
        name = flag.removeprefix("--").replace("-", "_")
        if not token.startswith("--") or name in (*declared, "help", ""):
            own.append(token)
            continue
        if near := difflib.get_close_matches(name, flags, n=1, cutoff=0.85):
            raise InputError(f"unknown flag {flag}; did you mean --{near[0].replace('_', '-')}?")
        if not equals:
            value = rest.pop(0) if rest and not rest[0].startswith("--") else "true"
        settings[name] = parse_yaml(value, flag)[0] if value.startswith(("[", "{")) else value
    return own, settings
