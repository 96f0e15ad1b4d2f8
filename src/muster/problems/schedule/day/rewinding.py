"""Takes back what an old plan made of a typo, once the log has been corrected."""

from collections.abc import Sequence

from muster.problems.schedule.day.events import Event
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.visits import Visit


def rewound(old: SchedulePlan, now: float) -> SchedulePlan:
    """Returns the plan as it was before any replan after `now`. It keeps all reports, so a log can withdraw them."""
    orders = [each for each in old.orders if each.time <= now]
    made_at = max((each.time for each in orders), default=0.0)
    last = [each for each in orders if each.time == made_at and each.route is not None]
    fields = {
        "now": made_at,
        "routes": {order.robot: order.route for order in last},
        "orders": tuple(each for each in orders if each not in last),
        "events": tuple(each for each in old.events if not each.inferred or (each.played and each.time <= made_at)),
        "unassigned": {},
    }
    return old.model_copy(update=fields)


def as_last_planned(former: Former, old: SchedulePlan, withdrawn: Sequence[Event]) -> Former:
    """Restores the last planned team and start of each task whose report was withdrawn.

    Nobody was promised the start that such a report gave it.
    """
    tasks = {event.task_name for event in withdrawn if event.event in ("started", "finished")}
    tasks &= {task for task, start in former.starts.items() if start < (old.now or 0)}
    teams = {task: team for task, team in former.teams.items() if task not in tasks}
    starts = {task: start for task, start in former.starts.items() if task not in tasks}
    told_at: dict[str, float] = {}
    for order in sorted(old.orders, key=lambda each: each.time):
        for visit in (each for each in order.route or () if isinstance(each, Visit) and each.task in tasks):
            others = teams[visit.task] if told_at.get(visit.task) == order.time else ()
            teams[visit.task] = (*others, order.robot)
            starts[visit.task] = visit.start or 0.0
            told_at[visit.task] = order.time
    return former.model_copy(update={"teams": teams, "starts": starts})
