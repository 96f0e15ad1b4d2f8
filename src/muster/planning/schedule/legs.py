"""How long a leg takes: its travel, and the time that rules add to it."""

from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.rules import setups

STATION = -1  # in place of the stop that a leg comes from


class Legs(Struct):
    """The rules that add time."""

    setups: setups.Setups

    @staticmethod
    def of(roster: Roster) -> "Legs":
        return Legs(setups.Setups.of(roster))

    @property
    def have_short_cuts(self) -> bool:
        """Whether a robot could be somewhere sooner by doing a task on the way."""
        return self.setups.has_short_cuts


@inner
def leg_time(instance: Instance, robot: int, origin: int, goal: int, length: float) -> float:
    """Between two stops. A unit of a resource takes none."""
    member = instance.robots[robot]
    return length * member.pace + member.odometer * setups.added_time(instance.legs.setups, origin, goal)
