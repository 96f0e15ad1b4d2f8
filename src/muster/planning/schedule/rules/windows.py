"""When each task can start and has to finish. The timing of the routes then keeps to that."""

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.roster import Roster


def narrow(roster: Roster, tasks: Array) -> None:
    """Sets each task's earliest start and latest finish. A required task must also finish by the `limit`."""
    limit = roster.latest(roster.scenario.limit)
    spans = [roster.past.window(task) for task in roster.tasks]
    tasks["opens"] = [max(opens - roster.origin, 0) for opens, _ in spans]
    tasks["closes"] = [
        min(roster.latest(closes) + task.longest, roster.latest(task.deadline))
        for task, (_, closes) in zip(roster.tasks, spans)
    ]
    is_required = np.array([task.is_required for task in roster.tasks])
    tasks["closes"][is_required] = np.minimum(tasks["closes"][is_required], limit)


def hides_plans(roster: Roster, changes_cost: bool) -> bool:
    """Whether a plan might gain by finishing a required task too late, which no planner tries."""
    tasks = roster.past.tasks
    optional = (task for task in roster.tasks if not task.is_required)
    leads_to_a_prize = any(tasks[name].is_required for task in optional for name in task.predecessors)
    return roster.scenario.limit is not None and (changes_cost or leads_to_a_prize)
