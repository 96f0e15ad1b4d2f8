"""`Dispatcher`: the dispatcher of a delivery fleet, built from a method's name."""

from muster.dispatch.deliveries.dispatcher import DeliveryDispatcher
from muster.files.schema import checked
from muster.methods.method import notice_unused
from muster.methods.options import AllOptions
from muster.methods.registry import PRETRAINED, MethodLike, Registry

LOOKAHEAD_SECONDS = 1.0


class Dispatcher(DeliveryDispatcher):
    """Dispatches a real delivery fleet: it says which robots should decide now, and gives them their targets.

    Call `decide` with the fleet's state whenever that changes, and now and then in between. The dispatcher notices
    events by comparing each state with the last, so keep one dispatcher for each fleet.

    A robot, task or depot that cannot be used does not stop the rest. After each call, `unservable` names what was
    passed over, and why.

    Args:
        method: The rule or policy that chooses the targets, or `lookahead`.
        seconds: The longest time that `lookahead` takes for a call of `decide`, roughly. The default is 1.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names.
    """

    def __init__(
        self, method: MethodLike = PRETRAINED, *, seconds: float | None = None, allow_code: bool = False
    ) -> None:
        options = checked(AllOptions, seconds=LOOKAHEAD_SECONDS if seconds is None else seconds)
        [found] = Registry("delivery", options, allow_code=allow_code, exact=False, supervised=True).methods([method])
        notice_unused([found], [] if seconds is None else ["seconds"])
        super().__init__(found)
