"""Delivery episodes as the arrays that the kernel works on.

Row 0 is hold, the depots follow, and then the tasks. Each episode has its own counts, so a batch may
mix sizes and skill sets.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array, need_less_rounding
from muster.kernels.compiled import records
from muster.problems.delivery.radio import Radio
from muster.problems.delivery.scenario import DeliveryScenario
from muster.problems.scenario import kind_of

HOLD = 0
FLEET_NAMES = ("a", "b")
NOT_ASKED, ASKED_BY_GATE, DUE = 0, 1, 2  # the values of a robot's `asked`
CONDITIONS = ("travel_noise", "noise_seed", "communication_range")

EPISODE = records(
    robots="i8",
    teams="i8",
    first_task="i8",
    rows="i8",
    limit="i8",
    par="f8",  # the number of steps that cost as much reward as all the goods earn; by default, the limit
    step="i8",
    next_event="i8",  # the step of the next release, or of the next start or end of an outage
    unfinished="i8",
    total="f8",  # the amount of goods that all tasks need
    sent="f8",  # the amount of goods delivered so far
    travelled="f8",
    waiting="i8",  # the steps that robots have spent at tasks without unloading
    switches="i8",
    travel_noise="f8",
    noise_seed="i8",
    communication_range="f8",  # 0 for no limit
    # The units of the features, which are taken only from what the robots have seen so far.
    trip="f8",  # the steps of a typical trip: loading, and the way from a task's nearest depot to the task
    length="f8",  # the distance that the mean speed covers in a typical trip
    cargo="f8",  # the mean capacity
    speed="f8",  # the mean speed
)
FLEET = records(
    robots="i8",
    sent="f8",
    changes="i8",  # the count of its changes of target and of finished tasks, which a gate may react to
    # Only supervision uses the following fields.
    rescue="i8",  # the task that robots are ordered to, or `HOLD`
    lull_since="i8",  # the step at which its last delivery was noticed, or its last rescue began
    sent_before="f8",  # the value of `sent` when a delivery was last noticed
)
ROBOT = records(
    x="f8",
    y="f8",
    speed="f8",
    capacity="f8",
    rate="f8",
    load="f8",
    kind="i8",
    team="i8",
    out="?",
    asked="i8",
    target="i8",
    last_task="i8",  # the task where it last stood, to which it may return from a depot
    present="?",  # whether it is at its target
    idle_since="i8",  # the step of its last arrival, unloading or change of target
    asked_at="i8",
    chosen_at="i8",
    chosen_from="f8",  # the distance to its target when it chose that
    changes_seen="i8",  # its fleet's `changes` when it last chose
)
ROW = records(
    x="f8",
    y="f8",
    amount="f8",
    left="f8",
    release="i8",
    onward="f8",  # a task's distance to the nearest depot that is not empty
    can_run_out="?",
    stock="f8",
)


class Tables(NamedTuple):
    episodes: Array  # [B]
    fleets: Array  # [B, 2]
    robots: Array  # [B, N]
    rows: Array  # [B, T]
    skills: Array  # [B, N, skills]
    needs: Array  # [B, T, skills]
    skill_weights: Array  # [B, skills] one over a typical robot's level
    outages: Array  # [B, N, outages, 2]


def blank(episodes: int, robots: int, rows: int, skills: int, outages: int) -> Tables:
    return Tables(
        np.zeros(episodes, EPISODE),
        np.zeros((episodes, 2), FLEET),
        np.zeros((episodes, robots), ROBOT),
        np.zeros((episodes, rows), ROW),
        np.zeros((episodes, robots, skills)),
        np.zeros((episodes, rows, skills)),
        np.zeros((episodes, skills)),
        np.zeros((episodes, robots, outages, 2), np.int64),
    )


def pack(scenarios: Sequence[DeliveryScenario], skills: Sequence[str], kinds: Sequence[str]) -> Tables:
    """Returns the tables of these scenarios. Skills take the given order or, if there is none, each scenario's own."""
    tables = blank(
        len(scenarios),
        max(len(scenario.robots) for scenario in scenarios),
        max(1 + len(scenario.depots) + len(scenario.tasks) for scenario in scenarios),
        len(skills) or max(len(scenario.skills) for scenario in scenarios),
        max(len(robot.outages) for scenario in scenarios for robot in scenario.robots),
    )
    for index, scenario in enumerate(each.flattened() for each in scenarios):
        names = skills or scenario.skills
        first_task, rows = 1 + len(scenario.depots), 1 + len(scenario.depots) + len(scenario.tasks)
        episode = tables.episodes[index : index + 1]
        episode[["robots", "first_task", "rows", "limit"]] = (len(scenario.robots), first_task, rows, scenario.limit)
        episode[list(CONDITIONS)] = tuple(getattr(scenario, name) or 0 for name in CONDITIONS)
        tables.rows[["x", "y", "can_run_out", "stock"]][index, 1:first_task] = [
            (*depot.position, depot.stock is not None, depot.stock or 0) for depot in scenario.depots
        ]
        tables.rows[["x", "y", "amount", "release"]][index, first_task:rows] = [
            (*task.position, task.amount, task.release) for task in scenario.tasks
        ]
        tables.needs[index, first_task:rows, : len(names)] = [
            [need_less_rounding(task.needs.get(name, 0)) for name in names] for task in scenario.tasks
        ]
        tables.robots[["x", "y", "speed", "capacity", "rate", "kind"]][index, : len(scenario.robots)] = [
            (*robot.position, robot.speed, robot.capacity, robot.rate, kinds.index(kind_of(robot)) if kinds else 0)
            for robot in scenario.robots
        ]
        for slot, robot in enumerate(scenario.robots):
            tables.robots["team"][index, slot] = scenario.team_of(robot)
            tables.skills[index, slot, : len(names)] = [robot.skills.get(name, 0) for name in names]
            tables.outages[index, slot, : len(robot.outages)] = np.reshape(robot.outages, (-1, 2))
    return tables


def unpack(
    tables: Tables, index: int, name: str, skills: Sequence[str], kinds: Sequence[str], radio: Radio | None = None
) -> DeliveryScenario:
    """Returns the scenario of an episode that has not started."""
    episode = tables.episodes[index]
    first_task = episode["first_task"]

    def entry(record: np.void, *fields: str) -> dict[str, object]:
        return {"position": (record["x"], record["y"])} | {field: record[field].item() for field in fields}

    depots = [{"name": f"d{n}"} | entry(row) for n, row in enumerate(tables.rows[index, 1:first_task])]
    tasks = [
        {"name": f"t{n}", "needs": dict(zip(skills, tables.needs[index, first_task + n]))}
        | entry(row, "amount", "release")
        for n, row in enumerate(tables.rows[index, first_task : episode["rows"]])
    ]
    robots = [
        {
            "name": f"{kinds[robot['kind']]}-{n}",
            "kind": kinds[robot["kind"]],
            "fleet": FLEET_NAMES[robot["team"]] if episode["teams"] == 2 else None,
            "skills": dict(zip(skills, tables.skills[index, n])),
            "outages": [span for span in tables.outages[index, n].tolist() if span[1]],
        }
        | entry(robot, "speed", "capacity", "rate")
        for n, robot in enumerate(tables.robots[index, : episode["robots"]])
    ]
    return DeliveryScenario.model_validate(
        {
            "name": name,
            "limit": int(episode["limit"]),
            "depots": depots,
            "robots": robots,
            "tasks": tasks,
            "radio": radio,
        }
        | {name: episode[name].item() for name in CONDITIONS if episode[name]}
    )
