"""The name and the default budget of `replan`. Only making that method loads the dispatcher."""

from muster.methods.method import Method, MethodFactories
from muster.methods.options import AllOptions, ReplanOptions

REPLAN, SECONDS = "replan", 0.2


def _replan(options: AllOptions) -> Method:
    from muster.dispatch.simulated import Replan

    return Replan(REPLAN, options.part(ReplanOptions), SECONDS)


DISPATCHING: MethodFactories = {REPLAN: _replan}
