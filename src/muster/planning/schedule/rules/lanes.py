"""On a layout, a team is no larger than its station. `planning/traffic` keeps the rule of the road."""

from muster.planning.schedule.roster import Roster
from muster.problems.scenario import MAX_ROBOTS


def most_seats(roster: Roster) -> list[int] | int:
    """For each task: for robots, and for the units of the resources that it holds."""
    layout, scarce = roster.scenario.layout, {name for name, _ in roster.units}
    if layout is None:
        return 2 * MAX_ROBOTS
    return [
        min(len(layout.nodes_at(str(position))) for position in (task.position, task.end or task.position))
        + sum(int(count) for name, count in task.uses.items() if name in scarce and task.longest)
        for task in roster.tasks
    ]
