"""Muster inside other tools. The environments need the `pettingzoo` extra, and load on first use."""

from typing import Any

from muster.files.errors import optional_import

_HOMES = {"DiscreteActionEnv": "on_policy", "aec_env": "zoo", "parallel_env": "zoo"}
__all__ = ["DiscreteActionEnv", "aec_env", "parallel_env"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'muster.interop' has no attribute {name!r}")
    return getattr(optional_import(f"muster.interop.{_HOMES[name]}", "pettingzoo"), name)
