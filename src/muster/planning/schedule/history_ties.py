"""What history has settled for the open tasks: who has to do them, and which cannot be done by anyone."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.history import History
from muster.problems.schedule.rules import rules_overriding
from muster.problems.schedule.rules.rule import Rule


class Tie(NamedTuple):
    """The team that an open task must have, because of a task that has begun."""

    team: tuple[str, ...]
    words: str  # the explanation, worded as the start of a reason


Ties = dict[str, list[Tie]]


def teams_of_history(past: History) -> Ties:
    """Returns the ties of each open task whose pickup, or whose `same_team_as` partner, has begun."""
    ties: Ties = {}
    for task in past.tasks.values():
        if task.delivers in past.starts and task.name not in past.starts:
            team = past.day.carriers_of(str(task.delivers))
            ties.setdefault(task.name, []).insert(0, Tie(team, f"its goods are on board of {_names(team)}"))
        pairs = [(task.name, task.same_team_as), (task.same_team_as, task.name)] if task.same_team_as else []
        for name, begun in ((name, other) for name, other in pairs if other in past.starts and name not in past.starts):
            team = past.day.work[begun].team
            ties.setdefault(name, []).append(
                Tie(team, f"it is to have the same team as {begun!r}, that is {_names(team)}")
            )
    return ties


def blocked_tasks(past: History, ties: Ties) -> dict[str, str]:
    """Returns the open tasks that history has made impossible, each with the reason."""
    concerned = (task for task in past.tasks.values() if task.name in ties or (task.uses and past.day.closures))
    still_open = (task for task in concerned if task.name not in past.starts)
    reasons = {task.name: next(_blocks(past, task, ties.get(task.name, [])), None) for task in still_open}
    return {name: reason for name, reason in reasons.items() if reason}


def _blocks(past: History, task: ScheduleTask, ties: list[Tie]) -> Iterator[str]:
    for name in (name for name in task.uses if past.day.back_in_service("resource", name) == math.inf):
        yield f"it uses {name!r}, which is out until further notice"
    for tie in ties:
        if not tie.team:
            advice = "say who has them, by an `at` with `goods`, or cancel it"
            yield f"the goods of {task.delivers!r} are on no robot; {advice}"
        if set(tie.team) != set(ties[0].team):
            yield f"{ties[0].words}, but {tie.words}"
        if task.robots and set(task.robots) != set(tie.team):
            yield f"{tie.words}, but it is pinned to {_names(task.robots)}; change its `robots`"
        robots = past.day.robots_of(tie.team)
        if len(robots) < len(tie.team):
            yield f"{tie.words}, and the scenario no longer has that team"
        for rule in rules_overriding(Rule.check_team):
            yield from (f"{tie.words}, but {fault}" for fault in rule.check_team(task, robots, past.tasks))


def _names(team: Iterable[str]) -> str:
    return " and ".join(map(repr, team))
