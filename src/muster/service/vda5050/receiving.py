"""Takes in what comes from the broker. A robot that is unknown or sends nonsense only gets an alert."""

from collections.abc import Iterator, Mapping

from pydantic import ValidationError

from muster.dispatch.snapshot import Alert
from muster.service.vda5050.broker import STATE, Message
from muster.service.vda5050.reports import Reports
from muster.service.vda5050.states import Connection, State
from muster.service.vda5050.vehicle import Vehicle

LARGEST_MESSAGE = 1 << 20  # bytes
MAJOR_VERSIONS = ("v2", "v3")
REMEMBERED = 60.0  # the seconds for which an alert stays after the last message that caused it
MOST_COMPLAINTS = 20
LONGEST_NAME = 80
NOTICEABLE = 1.0  # the change in a battery's level, in per cent, that is worth a reading


class Receiver:
    """Passes each message to its vehicle, and reports what it shows. All times here are real seconds."""

    def __init__(self, vehicles: Mapping[str, Vehicle], reports: Reports) -> None:
        self.vehicles, self.reports = vehicles, reports
        self._complaints: dict[str, tuple[str, float]] = {}  # the alert and its time, by serial number
        self._percents: dict[str, float] = {}  # the battery level that was last reported for each robot

    def hear(self, message: Message, now: float) -> None:
        address, vehicle = message.address, self.vehicles.get(message.address.serial_number)
        if not message.body:  # somebody has cleared a retained message
            return
        if vehicle is None:
            if message.topic == STATE and not message.is_retained:
                self._complain(
                    message, "is not a robot of the scenario, so the others are not kept away from it; add it", now
                )
        elif address.major.lower() not in MAJOR_VERSIONS:
            self._complain(message, f"speaks {address.major[:LONGEST_NAME]!r}, and Muster only v2 and v3", now)
        elif vehicle.record.address not in (None, address) and vehicle.connection == "online" and vehicle.state:
            if message.topic == STATE and not message.is_retained:
                maker = address.manufacturer[:LONGEST_NAME]
                self._complain(message, f"is also the serial number of a robot of {maker!r}, which is ignored", now)
        elif len(message.body) > LARGEST_MESSAGE:
            self._complain(message, f"has sent more than {LARGEST_MESSAGE:,} bytes at once", now)
        else:
            self._read(message, vehicle, now)

    def _read(self, message: Message, vehicle: Vehicle, now: float) -> None:
        try:
            read = (State if message.topic == STATE else Connection).model_validate_json(message.body)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join([*map(str, fault["loc"]), fault["msg"]])[: 2 * LONGEST_NAME]
            self._complain(message, f"has sent a {message.topic} that cannot be read ({cause})", now)
            return
        if isinstance(read, Connection):
            vehicle.hear_of_its_connection(read, message.address)
        elif not message.is_retained:  # a retained state may be of yesterday
            vehicle.record.address = message.address
            self._report(vehicle, vehicle.hear(read, now))

    def _report(self, vehicle: Vehicle, nodes: list[str]) -> None:
        percent = vehicle.percent if vehicle.robot.battery else None
        gauge = {}
        if percent is not None and (nodes or abs(percent - self._percents.get(vehicle.name, -100)) >= NOTICEABLE):
            self._percents[vehicle.name] = percent
            gauge = {"charge": min(max(percent, 0), 100) / 100 * vehicle.robot.full_charge}
        for node in nodes[:-1]:
            self.reports.add_a_reading(vehicle.name, position=node)
        if last := ({"position": nodes[-1]} if nodes else {}) | gauge:
            self.reports.add_a_reading(vehicle.name, **last)

    def _complain(self, message: Message, what: str, now: float) -> None:
        name = message.address.serial_number[:LONGEST_NAME]
        if name in self._complaints or name in self.vehicles or len(self._complaints) < MOST_COMPLAINTS:
            self._complaints[name] = f"{name!r} {what}.", now

    def alerts(self, now: float) -> Iterator[Alert]:
        self._complaints = {name: each for name, each in self._complaints.items() if now < each[1] + REMEMBERED}
        for name, (message, _) in self._complaints.items():
            yield Alert(kind="robot", subject=name, message=message)
