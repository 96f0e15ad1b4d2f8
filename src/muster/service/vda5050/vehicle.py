"""One real robot: what it last said, where that puts it, and the order that it has been sent."""

import math
from datetime import datetime, timedelta
from itertools import pairwise

from pydantic import BaseModel

from muster.dispatch.snapshot import Condition
from muster.dispatch.traffic.signals import Guidance, Signals
from muster.problems.schedule.entries import ScheduleRobot
from muster.service.vda5050 import locating
from muster.service.vda5050.messages import Address
from muster.service.vda5050.orders import HORIZON, Action, Order, fresh_id
from muster.service.vda5050.repeats import Repeats
from muster.service.vda5050.site import Site
from muster.service.vda5050.states import Connection, State

MOST_REFUSALS = 3  # the rejected or dropped orders in a row that take a robot out of service
MOST_SWERVE = 10  # how far a robot may swerve from its lanes during an order, in multiples of the tolerance
EXACT = 0.05  # metres from a node, within which a robot needs no allowed deviation
OVERTAKEN = timedelta(minutes=1)  # the age beyond which an older state is put down to a new clock, and not to a delay
MOST_ERRORS_SHOWN = 5
LONGEST_TRANSIT = 0.5  # seconds from an order to the state that shows it
LONGEST_STAND = 30.0  # the seconds that a robot may stand still, though free to drive, before an alert


class VehicleRecord(BaseModel):
    """What is saved of a vehicle, so that it outlasts a restart."""

    address: Address | None = None
    headers: dict[str, int] = {}  # the next `headerId` of each topic
    order: Order | None = None
    fault: str = ""  # why it gets no orders until a person brings it back
    reported_out: str = ""  # the id of its `out` event, until it is reported as back
    should_pause: bool | None = None  # a pause or resume that its state does not show yet
    lacks_noop: bool = False
    carried_from: dict[str, tuple[str, ...]] = {}  # what it held before a person placed it, by the id of that event


class Vehicle:
    """Follows one real robot by its states, and keeps its order up to date. All times here are real seconds."""

    def __init__(self, robot: ScheduleRobot, record: VehicleRecord, site: Site, signals: Signals) -> None:
        self.robot, self.name, self.record = robot, robot.name, record
        self.site, self.signals = site, signals
        self.state: State | None = None
        self.heard_at = -math.inf
        self.connection = "unheard"
        self.announced_version = ""
        self.off_the_layout = ""  # why it cannot be found on the layout
        self.is_on_a_lane = False  # whether it was found between two nodes, while it had no order
        self.repeats = Repeats()  # the sendings of its order
        self._stands_at: object = None
        self._stands_since = 0.0
        if (order := record.order) and not self._fits_the_layout(order):  # the layout has been edited since
            record.order = None
        self.refusals = 0
        self.last_refusal = ""
        self.has_refused_its_order = False  # whether it never took its last order, as opposed to losing it

    @property
    def guidance(self) -> Guidance:
        return self.signals.guidance(self.name)

    def _fits_the_layout(self, order: Order) -> bool:
        has_its_lanes = all(self.site.lane(self.robot, *ends) for ends in pairwise(order.nodes))
        return has_its_lanes and order.nodes[0] in self.site.points and order.ahead <= self.guidance.released

    def place_by_hand(self, position: str, event_id: str | None) -> None:
        """Puts a robot that cannot report its position where a person says that it is."""
        self.record.carried_from = {event_id: self.guidance.holds} if event_id else {}
        self.signals.place(self.name, (self.site.layout.nodes_at(position)[0],))
        self.record.order = None

    def undo_placing(self, event_id: str) -> None:
        if (holds := self.record.carried_from.pop(event_id, None)) and self.is_lost:
            self.signals.place(self.name, holds)

    def is_held_up(self, now: float) -> bool:
        """Whether the robot has stood for long, though it may drive.

        Call this regularly, since it also does the timing.
        """
        state, guidance = self.state, self.guidance
        place = state and (
            state.last_node_id,
            state.position and (round(state.position.x, 1), round(state.position.y, 1)),
        )
        is_blocked = bool(state and state.safety_state.field_violation)
        may_drive = (guidance.released or is_blocked) and not (self.trouble or (state and state.paused))
        if place != self._stands_at or not may_drive:
            self._stands_at, self._stands_since = place, now
        return now > self._stands_since + LONGEST_STAND

    def hear_of_its_connection(self, message: Connection, address: Address) -> None:
        """Takes in a `connection` message. A robot that comes online counts as fit only once it has sent a state."""
        if message.connection_state == "online":
            self.record.address, self.announced_version = address, message.version
            self.connection = "online" if self.connection == "online" else "unheard"
        elif self.record.address in (None, address):
            self.connection = message.connection_state

    def notice_silence(self, now: float) -> None:
        if self.connection == "online" and now > self.heard_at + self.site.settings.silence:
            self.connection = "silent"

    def hear(self, state: State, now: float) -> list[str]:
        """Takes in a state, and returns the nodes that the robot has newly been seen on."""
        if self.state and _is_overtaken(state, self.state):
            return []
        is_first = self.state is None
        self.state, self.heard_at, self.connection = state, now, "online"
        self._follow_its_order(state)
        try:
            order = self.record.order
            seen = self._drive_on(state, order) if order and order.id == state.order_id else self._find_it(state)
            self.off_the_layout = ""
        except locating.OffTheLayout as error:
            self.off_the_layout = str(error)
            return []
        return seen or ([self.guidance.nodes[0]] if is_first else [])

    def _follow_its_order(self, state: State) -> None:
        if (order := self.record.order) is None:
            return
        is_its_own = state.order_id == order.id
        if is_its_own and state.order_update_id >= order.update:
            order.is_acknowledged = True
        if not is_its_own and (order.is_acknowledged or order.update):
            self._drop_its_order("lost its order, as after a restart")
        elif not (is_its_own or state.is_under_control):
            self.record.order = None

    def _drive_on(self, state: State, order: Order) -> list[str]:
        """Advances the robot to its `lastNodeId`. Just after a new order, that may still be from the order before."""
        base = self.guidance.nodes[: order.ahead + 1]
        passed = base.index(state.last_node_id) if state.last_node_id in base else 0
        sequence = 2 * (order.last_released - order.ahead + passed)
        if any(node.sequence_id <= sequence for node in state.node_states):
            passed = 0
        if passed:
            self.signals.pass_nodes(self.name, passed)
            order.ahead -= passed
            self.refusals = 0
        seen = list(base[1 : passed + 1])
        if not state.has_an_active_order and (order.is_acknowledged or not state.is_under_control):
            self._end_its_order(state, order)
            return seen + self._find_it(state)
        if state.position:
            locating.require_a_known_map(self.site, state.position)
            if locating.distance_from(self.site, base, state.position) > MOST_SWERVE * self.site.settings.tolerance:
                raise locating.OffTheLayout(f"has left its way, at {state.position.x:.1f}, {state.position.y:.1f}")
        return seen

    def _end_its_order(self, state: State, order: Order) -> None:
        if order.ahead and state.is_under_control:
            self._drop_its_order("gave up its order")
        self.record.order = None

    def _find_it(self, state: State) -> list[str]:
        """Locates a robot without an order. Its nodes stay held, unless it has turned up somewhere else."""
        holds = self.guidance.holds
        here = locating.locate(self.site, self.robot, state, holds)
        self.is_on_a_lane = len(here) > 1
        wanted = locating.with_released_nodes(self.site, self.robot, state, here)
        passed = holds.index(here[0]) if here[0] in holds else 0
        if holds[passed : passed + len(wanted)] != wanted:
            self.signals.place(self.name, wanted)
        elif passed:
            self.signals.pass_nodes(self.name, passed)
        else:
            return []
        self.record.order = None  # an order that is still in transit begins where the robot no longer is
        return [here[0]]

    def _drop_its_order(self, why: str) -> None:
        """Forgets the order, and counts a refusal. An order with an action is left to its job, which counts its own."""
        order, self.record.order = self.record.order, None
        self.last_refusal = why + self._complaints(order)
        self.has_refused_its_order = bool(order and not order.is_acknowledged)
        if not (order and order.action):
            self.note_a_refusal(self.last_refusal)

    def note_a_refusal(self, why: str) -> None:
        self.refusals += 1
        if self.refusals >= MOST_REFUSALS:
            self.record.fault = why

    def _complaints(self, order: Order | None) -> str:
        errors = self.state.errors if self.state else ()
        own = [error for error in errors if order and error.refers_to(order.id)]
        return f" ({(own or errors)[-1]})" if errors else ""

    def give_up_on_a_refused_order(self, now: float) -> None:
        order, state = self.record.order, self.state
        if not (order and state) or order.is_acknowledged or not self.repeats.is_due(now):
            return
        if order.is_withdrawn:
            is_answered = self.heard_at > (self.repeats.sent_at or -math.inf) + LONGEST_TRANSIT
            self.record.order = None if is_answered else order
            return
        names = [order.id, order.action.id] if order.action else [order.id]
        is_rejected = any(error.refers_to(name) for error in state.errors for name in names)
        # An update keeps its order's id, so the error may be about an earlier one.
        if is_rejected and self.repeats.ignored >= (MOST_REFUSALS if order.update else 0):
            self._drop_its_order("rejected an order")
        elif self.repeats.is_hopeless:
            self._drop_its_order("did not take an order")

    def drive(self) -> None:
        """Begins or extends the order to match the guidance. An update waits until the one before is acknowledged."""
        guidance, order = self.guidance, self.record.order
        nodes = guidance.nodes[: guidance.released + 1 + HORIZON]
        if order is None:
            if guidance.released and self.is_idle:
                self._begin_an_order(nodes, guidance.released)
        elif order.is_acknowledged and not order.action:
            more = guidance.released - order.ahead
            if more or nodes[guidance.released + 1 :] != order.horizon:
                self.record.order, self.repeats = order.extended(nodes[order.ahead :], more), Repeats()

    def act(self, action: Action) -> None:
        """Gives the robot an order with this action, on the node where it stands."""
        self._begin_an_order(self.guidance.nodes[:1], 0, action)

    def _begin_an_order(self, nodes: tuple[str, ...], released: int, action: Action | None = None) -> None:
        order = Order(id=fresh_id(), nodes=nodes, released=released, ahead=released, action=action)
        if position := self.state and self.state.position:
            if self.is_on_a_lane:
                order.start = position.x, position.y
            elif math.dist((position.x, position.y), self.site.points[nodes[0]]) > EXACT:
                order.deviation = self.site.settings.tolerance
        self.record.order, self.repeats = order, Repeats()
        self.last_refusal, self.has_refused_its_order = "", False

    @property
    def is_idle(self) -> bool:
        return bool(self.state and not self.state.has_an_active_order and self.record.order is None)

    @property
    def percent(self) -> float | None:
        """The level of its battery in per cent, if it has reported one."""
        return self.state.battery.percent if self.state else None

    @property
    def loads(self) -> int | None:
        """The number of loads on board, or None if the robot does not report them."""
        return None if self.state is None or self.state.loads is None else len(self.state.loads)

    @property
    def is_charging(self) -> bool:
        return bool(self.state and self.state.battery.charging)

    @property
    def follows_a_stray_order(self) -> bool:
        """Whether it follows an order from before the day, from another master control, or that Muster has given up."""
        order, state = self.record.order, self.state
        return bool(state and state.has_an_active_order and not (order and order.id == state.order_id))

    @property
    def takes_orders(self) -> bool:
        state = self.state
        return bool(state and not (self.trouble or state.paused or state.safety_state.field_violation))

    @property
    def is_lost(self) -> bool:
        """Whether only a person can say where the robot is."""
        return self.connection != "online" or bool(self.off_the_layout)

    @property
    def is_in_reach(self) -> bool:
        """Whether it may be sent instant actions."""
        return self.connection == "online" and bool(self.state and self.state.is_under_control)

    @property
    def trouble(self) -> str:
        """Why it is out of service, in words that follow its name."""
        state = self.state
        if self.connection != "online" or state is None:
            return LOST[self.connection].format(silence=self.site.settings.silence)
        return state.trouble or self.off_the_layout or self.record.fault

    @property
    def condition(self) -> Condition:
        state = self.state
        errors = dict.fromkeys(map(str, state.errors[-MOST_ERRORS_SHOWN:])) if state else {}
        errors |= {"its protective field is violated": None} if state and state.safety_state.field_violation else {}
        return Condition.model_construct(
            connection=self.connection,
            mode=state.operating_mode if state else None,
            is_paused=bool(state and state.paused),
            errors=tuple(errors),
        )


LOST = {
    "unheard": "has not sent its state yet",
    "offline": "has gone offline",
    "broken": "has lost its connection to the broker",
    "hibernating": "is hibernating",
    "silent": "has sent no state for {silence:g} seconds",
}


def _is_overtaken(state: State, last: State) -> bool:
    """Whether this state is older than the last.

    After a restart a robot counts its messages anew, so the time decides.
    """
    if state.header_id >= last.header_id:
        return False
    try:
        return (
            timedelta(0) <= datetime.fromisoformat(last.timestamp) - datetime.fromisoformat(state.timestamp) < OVERTAKEN
        )
    except (ValueError, TypeError):
        return False
