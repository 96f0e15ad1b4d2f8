"""Small days that are played by a script, with a record of who was asked what."""

from typing import NamedTuple

import numpy as np
from helpers import job, van

import muster

GROUPS = ("day", "day_physics", "day_resource")


class Question(NamedTuple):
    time: float
    robot: str
    is_free: bool  # otherwise only its gate is asked
    rows: dict  # the columns of each row that is on offer
    ego: dict
    others: dict


def rover(name="van", x=0, **fields):
    """It stays where it is, so with no task on offer it has no choice, and is not asked."""
    return van(name, position=[x, 0], returns=False) | fields


def errand(name, x, duration=1, **fields):
    """It has a prize, so nobody is made to do it."""
    return job(name, x, duration, prize=100) | fields


def day_of(robots, tasks, **fields):
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": robots, "tasks": tasks}
    return muster.load_scenario(day | fields)


def _question_of(day, world, turn):
    seen, columns, robot = turn.observation, world.layout.columns, day.robots[turn.robot[0]].name
    rows = zip(_row_names(day), seen.tasks[0], seen.legal[0])
    others = zip(day.robots, seen.others[0], seen.others_mask[0])
    return Question(
        time=round(float(world.tables.episodes["now"][0]), 6),
        robot=robot,
        is_free=bool(seen.free[0]),
        rows={name: dict(zip(columns.tasks, row.tolist())) for name, row, is_legal in rows if is_legal},
        ego=dict(zip(columns.ego, seen.ego[0].tolist())),
        others={each.name: dict(zip(columns.others, row.tolist())) for each, row, is_seen in others if is_seen},
    )


def _row_names(day):
    return ["hold", "home", *(each.name for each in (*day.chargers, *day.tasks))]


def _answer(day, world, turn, wishes):
    """The first of the robot's wishes that is on offer. Failing that it holds, if it may."""
    question = _question_of(day, world, turn)
    name = next(name for name in (*wishes.get(question.robot, ()), *question.rows) if name in question.rows)
    return np.array([_row_names(day).index(name)])


def play(day, wishes, **settings):
    """Takes the rows that each robot prefers. Gives the plan, which the checker has passed, and the questions."""
    questions = []

    def act(world, turn):
        questions.append(_question_of(day, world, turn))
        return _answer(day, world, turn, wishes)

    plan = muster.plan(day, muster.Rule("script", act, groups=GROUPS), **settings)
    verdict = muster.check(day, plan)
    assert (plan.played, verdict.problems) == (True, ())
    return plan, questions


def step_through(day, wishes, **settings):
    """As training does. Gives the questions, and the reward for each answer."""
    world = muster.make_world("schedule", scenarios=[day], **settings)
    turn, questions, rewards = world.reset(), [], []
    while len(turn.episode):
        questions.append(_question_of(day, world, turn))
        turn = world.step(_answer(day, world, turn, wishes))
        rewards.append(turn.reward.item())
    return questions, rewards


def asked(questions, before=float("inf")):
    return [(each.time, each.robot) for each in questions if each.time < before]


def times_of(plan, event, **fields):
    """In the plan's log."""
    found = (each for each in plan.events if each.event == event)
    return [each.time for each in found if all(getattr(each, name) == value for name, value in fields.items())]
