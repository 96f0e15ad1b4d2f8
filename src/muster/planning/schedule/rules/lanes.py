"""On a layout, a team has no more robots than its station has nodes. `planning/traffic` avoids collisions."""

from muster.planning.schedule.roster import Roster
from muster.problems.scenario import MAX_ROBOTS


def most_seats(roster: Roster) -> list[int] | int:
    """Returns the largest team that each task has room for, counting robots and the units of its resources."""
    layout, scarce = roster.scenario.layout, {name for name, _ in roster.units}
    if layout is None:
        return 2 * MAX_ROBOTS
    return [
        min(len(layout.nodes_at(str(position))) for position in (task.position, task.end or task.position))
        + sum(int(count) for name, count in task.uses.items() if name in scarce and task.longest)
        for task in roster.tasks
    ]
