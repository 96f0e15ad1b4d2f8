"""Finds the followers to ignore when a team is chosen.

A follower is a task that is `same_team_as` another, its leader. The leader's team is chosen to suit its followers too,
unless that would keep the leader itself out of the plan.
"""

from collections.abc import Collection

from muster.planning.schedule.causes import HUGE_PRIZE, fits
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.search.construction import idle_routes, insertion_chain

MOST_TRIALS = 50


def infeasible_followers(roster: Roster, problem: Problem) -> set[str]:
    """Returns the followers with which their leaders do not fit even into an empty day."""
    followers: dict[str, list[str]] = {}
    for task in roster.tasks:
        if task.same_team_as in roster.task_numbers:
            followers.setdefault(str(task.same_team_as), []).append(task.name)
    empty_day = insertion_chain(problem, idle_routes(problem)) if followers else None
    hopeless, trials = set[str](), 0
    for leader, names in followers.items():
        if empty_day is None or empty_day.has_room_for(roster.task_numbers[leader]):
            continue
        kept: list[str] = []
        for name in names:
            trials += 1
            is_possible = trials <= MOST_TRIALS and fits(roster.reduced_to([*kept, name], HUGE_PRIZE))
            (kept.append if is_possible else hopeless.add)(name)
    return hopeless


def left_out_with_their_leaders(roster: Roster, draft: Draft) -> Collection[str]:
    """Returns the followers that a draft leaves out along with their leaders, except those that are ignored already."""
    teams = draft.teams(len(roster.tasks)) if any(task.same_team_as for task in roster.tasks) else []
    left_out = {task.name: task for task, team in zip(roster.tasks, teams) if not team}
    return {name for name, task in left_out.items() if task.same_team_as in left_out} - roster.unheeded
