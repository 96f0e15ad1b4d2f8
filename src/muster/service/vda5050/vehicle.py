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

MOST_REFUSALS = 3  # in a row, of orders that a robot rejects or drops
STRAY = 10  # times the tolerance: how far a robot may swerve from its lanes while it follows an order
EXACT = 0.05  # metres from a node, within which a robot needs no allowed deviation
OVERTAKEN = timedelta(minutes=1)  # a state that is older than the last by more than this comes from a new clock
MOST_ERRORS_SHOWN = 5
LONGEST_TRANSIT = 0.5  # seconds from an order to the state that shows it
LONGEST_STAND = 30.0  # seconds, of a robot that may drive


class VehicleRecord(BaseModel):
    """What outlasts a restart."""

    address: Address | None = None
    headers: dict[str, int] = {}  # the next `headerId` of each topic
    order: Order | None = None
    fault: str = ""  # why it gets no orders until a person brings it back
    reported_out: str = ""  # the id of the event, until it is reported as back
    should_pause: bool | None = None  # until its state says so
    lacks_noop: bool = False
    carried_from: dict[str, tuple[str, ...]] = {}  # what it held before a person placed it, by the id of that event


class Vehicle:
    """Its times are real seconds."""

    def __init__(self, robot: ScheduleRobot, record: VehicleRecord, site: Site, signals: Signals) -> None:
        self.robot, self.name, self.record = robot, robot.name, record
        self.site, self.signals = site, signals
        self.state: State | None = None
        self.heard_at = -math.inf
        self.connection = "unheard"
        self.announced_version = ""
        self.astray = ""  # why it cannot be found on the layout
        self.is_on_a_lane = False  # while it has no order
        self.repeats = Repeats()  # of its order
        self._stands_at: object = None
        self._stands_since = 0.0
        if (order := record.order) and not self._fits_the_layout(order):  # that has been edited since
            record.order = None
        self.refusals = 0
        self.last_refusal = ""
        self.has_refused_its_order = False  # the last, as opposed to having lost it

    @property
    def guidance(self) -> Guidance:
        return self.signals.guidance(self.name)

    def _fits_the_layout(self, order: Order) -> bool:
        has_its_lanes = all(self.site.lane(self.robot, *ends) for ends in pairwise(order.nodes))
        return has_its_lanes and order.nodes[0] in self.site.points and order.ahead <= self.guidance.released

    def place_by_hand(self, position: str, event_id: str | None) -> None:
        """A person says where a robot is that cannot say so itself."""
        self.record.carried_from = {event_id: self.guidance.holds} if event_id else {}
        self.signals.place(self.name, (self.site.layout.nodes_at(position)[0],))
        self.record.order = None

    def undo_placing(self, event_id: str) -> None:
        if (holds := self.record.carried_from.pop(event_id, None)) and self.is_lost:
            self.signals.place(self.name, holds)

    def is_held_up(self, now: float) -> bool:
        """Whether it has stood for long, though it may drive. Ask this every so often."""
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
        """Only a state shows that it is fit again."""
        if message.connection_state == "online":
            self.record.address, self.announced_version = address, message.version
            self.connection = "online" if self.connection == "online" else "unheard"
        elif self.record.address in (None, address):
            self.connection = message.connection_state

    def notice_silence(self, now: float) -> None:
        if self.connection == "online" and now > self.heard_at + self.site.settings.silence:
            self.connection = "silent"

    def hear(self, state: State, now: float) -> list[str]:
        """Gives the nodes that it has newly been seen on."""
        if self.state and _is_overtaken(state, self.state):
            return []
        is_first = self.state is None
        self.state, self.heard_at, self.connection = state, now, "online"
        self._follow_its_order(state)
        try:
            order = self.record.order
            seen = self._drive_on(state, order) if order and order.id == state.order_id else self._find_it(state)
            self.astray = ""
        except locating.OffTheLayout as error:
            self.astray = str(error)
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
        """By its last node. Just after a new order, that may still be the one of the order before."""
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
            if locating.distance_from(self.site, base, state.position) > STRAY * self.site.settings.tolerance:
                raise locating.OffTheLayout(f"has left its way, at {state.position.x:.1f}, {state.position.y:.1f}")
        return seen

    def _end_its_order(self, state: State, order: Order) -> None:
        if order.ahead and state.is_under_control:
            self._drop_its_order("gave up its order")
        self.record.order = None

    def _find_it(self, state: State) -> list[str]:
        """What it holds stays held, unless it has turned up somewhere else."""
        holds = self.guidance.holds
        here = locating.locate(self.site, self.robot, state, holds)
        self.is_on_a_lane = len(here) > 1
        wanted = locating.with_its_base(self.site, self.robot, state, here)
        passed = holds.index(here[0]) if here[0] in holds else 0
        if holds[passed : passed + len(wanted)] != wanted:
            self.signals.place(self.name, wanted)
        elif passed:
            self.signals.pass_nodes(self.name, passed)
        else:
            return []
        self.record.order = None  # one that is still on its way begins where the robot no longer is
        return [here[0]]

    def _drop_its_order(self, why: str) -> None:
        """The job that an action belongs to counts its own failures."""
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
        """Brings its order up to its guidance. An update waits until the one before has been acknowledged."""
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
        """On the node where it stands."""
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
        """Of its battery."""
        return self.state.battery.percent if self.state else None

    @property
    def loads(self) -> int | None:
        """None if it cannot tell."""
        return None if self.state is None or self.state.loads is None else len(self.state.loads)

    @property
    def is_charging(self) -> bool:
        return bool(self.state and self.state.battery.charging)

    @property
    def follows_a_stray_order(self) -> bool:
        """One from before the day, from another master control, or one that Muster has given up on."""
        order, state = self.record.order, self.state
        return bool(state and state.has_an_active_order and not (order and order.id == state.order_id))

    @property
    def takes_orders(self) -> bool:
        state = self.state
        return bool(state and not (self.trouble or state.paused or state.safety_state.field_violation))

    @property
    def is_lost(self) -> bool:
        """Only a person can say where it is."""
        return self.connection != "online" or bool(self.astray)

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
        return state.trouble or self.astray or self.record.fault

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
    """A robot that has restarted counts its messages anew, but its clock goes on."""
    if state.header_id >= last.header_id:
        return False
    try:
        return (
            timedelta(0) <= datetime.fromisoformat(last.timestamp) - datetime.fromisoformat(state.timestamp) < OVERTAKEN
        )
    except (ValueError, TypeError):
        return False
