"""How long a leg takes: its travel, and the time that rules add to it."""

from muster.kernels.compiled import inner, signed
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.roads import has_slow_ways
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.rules import setups


class Legs(Struct):
    """The rules that add time to a leg."""

    setups: setups.Setups

    @staticmethod
    def of(roster: Roster) -> "Legs":
        return Legs(setups.Setups.of(roster))

    @property
    def have_short_cuts(self) -> bool:
        """Whether a robot could be somewhere sooner by doing a task on the way."""
        return self.setups.has_short_cuts


@inner
def travel_time(instance: Instance, robot: int, origin: int, goal: int, length: float) -> float:
    """Returns the travel time between two places. A leg whose `length` is 0 takes no time."""
    member = instance.robots[robot]
    if has_slow_ways(instance.roads) and length > 0:
        return instance.roads.timed[member.profile, origin, goal] * member.pace
    return length * member.pace


@inner
def station_as_origin(place: int) -> int:
    """Encodes a station's place as a negative `origin` for `leg_time`. Applying it again decodes the place."""
    return -1 - signed(place)


@inner
def leg_time(instance: Instance, robot: int, origin: int, goal: int, length: float) -> float:
    """Returns the time between two stops, with any setup. A unit of a resource takes no time."""
    member = instance.robots[robot]
    travel = length * member.pace
    if has_slow_ways(instance.roads):
        place = signed(instance.stops[origin].exit) if origin >= 0 else station_as_origin(origin)
        travel = travel_time(instance, robot, place, instance.stops[goal].place, length)
    return travel + member.odometer * setups.added_time(instance.legs.setups, origin, goal)
