"""Each unit of distance has a price."""

from muster.kernels.structs import Struct
from muster.planning.schedule.roster import Roster


class Travel(Struct):
    weight: float
    settled: float  # the cost of past travel, and of the way home for the robots that can take no more work

    @staticmethod
    def of(roster: Roster) -> "Travel":
        weight = roster.scenario.objective.travel
        travelled = sum(state.travelled for state in roster.past.states.values())
        return Travel(weight, weight * (travelled + sum(state.to_end for state in roster.sent_home)))
