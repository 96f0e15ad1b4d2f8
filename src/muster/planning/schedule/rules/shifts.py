"""When each robot can leave its start, and has to be at its end."""

from muster.arithmetic import Array
from muster.planning.schedule.roster import Roster
from muster.problems.schedule.rules.shifts import shift_end


def narrow(roster: Roster, starts: Array, ends: Array) -> None:
    starts["opens"] = [state.free - roster.origin for state in roster.states]
    ends["closes"] = [shift_end(state) - roster.origin for state in roster.states]
