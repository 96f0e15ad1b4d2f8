"""Connects Muster to other tools.

`zoo.py` offers any world as a PettingZoo environment. `on_policy.py` and `delivcoal.py` offer the delivery world to
MAPPO runners. All three build on `episode.py`, need the `pettingzoo` extra, and load on first use. `export.py` and
`onnx_graph.py` write a policy as ONNX, and `conformance.py` tests a user's world against the contract.
"""

from typing import TYPE_CHECKING, Any

from muster.files.errors import optional_import

_HOMES = {"DelivCoalEnv": "delivcoal", "DiscreteActionEnv": "on_policy", "aec_env": "zoo", "parallel_env": "zoo"}
__all__ = ["DelivCoalEnv", "DiscreteActionEnv", "aec_env", "parallel_env"]

if TYPE_CHECKING:
    from muster.interop.delivcoal import DelivCoalEnv
    from muster.interop.on_policy import DiscreteActionEnv
    from muster.interop.zoo import aec_env, parallel_env
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'muster.interop' has no attribute {name!r}")
        return getattr(optional_import(f"muster.interop.{_HOMES[name]}", "pettingzoo"), name)
