"""What is due to be sent to one robot: its order until it is acknowledged, and instant actions until they show."""

import math
from collections.abc import Collection, Iterator

from muster.service.vda5050 import messages
from muster.service.vda5050.broker import Message
from muster.service.vda5050.orders import fresh_id
from muster.service.vda5050.repeats import Repeats
from muster.service.vda5050.states import INSTANT
from muster.service.vda5050.vehicle import Vehicle

ORDER, INSTANT_ACTIONS = "order", "instantActions"
CANCEL, STOP_CHARGING, STATE_REQUEST = "cancelOrder", "stopCharging", "stateRequest"
PAUSES = {True: "startPause", False: "stopPause"}
# The seconds of silence after which a busy or an idle robot is asked for its state. A lost state could otherwise hold
# it up until the next, which the standard lets take 30 seconds.
ASKS_IF_BUSY, ASKS_IF_IDLE = 2.0, 10.0
LONGEST_ACTION = 10.0  # seconds for which an instant action that is going on is not sent again
MOST_INSTANT_STATES = 20  # version 3 keeps them until it is told to clear them


class Sender:
    def __init__(self, vehicle: Vehicle) -> None:
        self.vehicle = vehicle
        self.unheeded: set[str] = set()  # the instant actions that it has given up on
        self._repeats: dict[str, Repeats] = {}
        self._asked_at = -ASKS_IF_IDLE

    def due_messages(self, wanted: Collection[str], now: float) -> Iterator[Message]:
        """Yields the messages to send now. `wanted` has the instant actions that the robot's job calls for."""
        vehicle, order = self.vehicle, self.vehicle.record.order
        if vehicle.record.address is None:
            return
        if (
            order
            and not (order.is_acknowledged or order.is_withdrawn)
            and vehicle.takes_orders
            and vehicle.repeats.is_due(now)
        ):
            vehicle.repeats.note_sending(now, vehicle.heard_at)
            own_map = vehicle.state.position.map_id if vehicle.state and vehicle.state.position else ""
            body = messages.order_message(self._header(ORDER), order, vehicle.site, vehicle.robot, own_map)
            yield Message(vehicle.record.address, ORDER, body)
        kinds = self._due([*wanted, *self._called_for()] if vehicle.is_in_reach else [], now)
        if not kinds and self._should_ask(now):
            kinds, self._asked_at = [STATE_REQUEST], now
        if kinds:
            actions = [vehicle.site.action(kind).model_copy(update={"id": INSTANT + fresh_id()}) for kind in kinds]
            body = messages.instant_message(self._header(INSTANT_ACTIONS), actions)
            yield Message(vehicle.record.address, INSTANT_ACTIONS, body)

    def start_anew(self) -> None:
        """Lets the instant actions that were given up on be tried again."""
        self._repeats, self.unheeded = {}, set()

    def _called_for(self) -> Iterator[str]:
        vehicle, record, state = self.vehicle, self.vehicle.record, self.vehicle.state
        assert state
        if record.should_pause == state.paused:
            record.should_pause = None  # from now on, the button on the robot has its say again
        if record.should_pause is not None:
            yield PAUSES[record.should_pause]
        if vehicle.follows_a_stray_order or state.is_stuck:
            yield CANCEL
        if len(state.instant_action_states) > MOST_INSTANT_STATES:
            yield "clearInstantActions"

    def _due(self, kinds: Collection[str], now: float) -> list[str]:
        if not (kinds or self._repeats):
            return []
        if self.vehicle.state and self.vehicle.state.paused:  # a cancel would end the pause of some robots
            kinds = [kind for kind in kinds if kind in PAUSES.values()]
        self._repeats = {kind: self._repeats.get(kind) or Repeats() for kind in kinds}
        self.unheeded = {kind for kind, repeats in self._repeats.items() if repeats.is_hopeless}
        is_under_way = self.vehicle.state and self.vehicle.state.has_an_instant_action_going_on
        if is_under_way and all(now < (each.sent_at or -math.inf) + LONGEST_ACTION for each in self._repeats.values()):
            return []
        due = [kind for kind, repeats in self._repeats.items() if repeats.is_due(now) and not repeats.is_hopeless]
        for kind in due:
            self._repeats[kind].note_sending(now, self.vehicle.heard_at)
        return due

    def _should_ask(self, now: float) -> bool:
        vehicle = self.vehicle
        if vehicle.connection not in ("online", "unheard", "silent") or (
            vehicle.state and not vehicle.state.is_under_control
        ):
            return False
        is_busy = vehicle.state is None or not vehicle.is_idle or vehicle.is_charging
        return now > max(vehicle.heard_at, self._asked_at) + (ASKS_IF_BUSY if is_busy else ASKS_IF_IDLE)

    def _header(self, topic: str) -> messages.Header:
        record, state = self.vehicle.record, self.vehicle.state
        assert record.address
        number = record.headers.get(topic, 0)
        record.headers[topic] = number + 1
        reported = state.version if state else self.vehicle.announced_version
        version = messages.version_for(record.address, reported, self.vehicle.site.settings.version)
        return messages.header(record.address, version, number)
