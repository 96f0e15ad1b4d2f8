"""`Dispatcher`: that of a delivery fleet, with its method given by name."""

from muster.dispatch.deliveries.dispatcher import DeliveryDispatcher
from muster.files.schema import checked
from muster.methods.method import notice_unused
from muster.methods.options import AllOptions
from muster.methods.registry import PRETRAINED, MethodLike, Registry

LOOKAHEAD_SECONDS = 1.0


class Dispatcher(DeliveryDispatcher):
    """Says which robots should decide now, and gives them their targets.

    Call it with the fleet's state whenever that changes, and now and then in between. It compares each state
    with the last to notice events, so keep one dispatcher for one fleet.

    No one robot, task or depot stops the rest. After each call, `unservable` names what was passed over, and why.
    With `lookahead`, each call of `decide` looks ahead for at most about `seconds`, by default one.
    With `allow_code`, a checkpoint of your own network runs the file that it names.
    """

    def __init__(
        self, method: MethodLike = PRETRAINED, *, seconds: float | None = None, allow_code: bool = False
    ) -> None:
        options = checked(AllOptions, seconds=LOOKAHEAD_SECONDS if seconds is None else seconds)
        [found] = Registry("delivery", options, allow_code=allow_code, exact=False, supervised=True).methods([method])
        notice_unused([found], [] if seconds is None else ["seconds"])
        super().__init__(found)
